import { query } from "../integration-tests/harness/postgres"
import { acrossTheMonth, COPY_TO_BASELINE, load, MONTH, subjectName } from "./events"
import { mustEqual, openSides, typicalMilliseconds } from "./tools"
import type { Bench } from "./tools"

const owner = { meter: "api_request", subject: subjectName(0) }
const NEXT_MONTH = { from: MONTH.to, to: "2026-05-01T00:00:00.000Z" }

const PLAIN_INTEGRAL = `
  select sum(quantity * extract(epoch from until - occurred_at) * 1000)::numeric(40)::text as integral from (
    select quantity, occurred_at, lead(occurred_at, 1, '${MONTH.to}') over (order by occurred_at, id) as until
    from plain_event where meter = '${owner.meter}' and subject = '${owner.subject}') held`

export async function levels(bench: Bench): Promise<void> {
  const sides = await openSides(bench, { meters: { [owner.meter]: { aggregation: "time_weighted" } } })
  const { usage, knex, url } = sides
  const count = bench.size(100_000)
  await load(usage, { subjects: 1, instant: acrossTheMonth(count) }, count)
  await query(url, COPY_TO_BASELINE)
  await query(url, "vacuum analyze")

  const ours = async (): Promise<unknown> => (await usage.aggregate({ ...owner, ...MONTH })).integral
  const plain = async (): Promise<unknown> => (await knex.raw(PLAIN_INTEGRAL)).rows[0].integral
  const quietMonth = (subject: string) => () => usage.aggregate({ ...owner, subject, ...NEXT_MONTH })
  await usage.record({ ...owner, subject: "new", quantity: 1, occurredAt: MONTH.from }, { wait: true })
  mustEqual("The integral", await ours(), await plain())
  for (let run = 0; run < bench.runs; run++) {
    bench.report.add({
      name: "`aggregate` of a level that changed 100,000 times, against a window function",
      unit: "ms",
      ours: await typicalMilliseconds(ours),
      other: await typicalMilliseconds(plain),
    })
    bench.report.add({
      name: "The opening level after those events, against that after one",
      unit: "ms",
      ours: await typicalMilliseconds(quietMonth(owner.subject)),
      other: await typicalMilliseconds(quietMonth("new")),
    })
  }
  await sides.close()
}
