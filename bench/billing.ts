import { query } from "../integration-tests/harness/postgres"
import { acrossTheMonth, COPY_TO_BASELINE, eventsOf, MONTH, recordAll, subjectName } from "./events"
import { fromCallers, mustEqual, openSides, perSecond } from "./tools"
import type { Bench } from "./tools"

const METERS = ["api_request", "tokens"]
const EVENTS_A_SUBJECT = 20

const clockAt = (instant: string, plusMs: number): string =>
  `create or replace function usage_now() returns bigint language sql as 'select ${Date.parse(instant) + plusMs}::bigint'`

export async function billing(bench: Bench): Promise<void> {
  const subjects = bench.size(10_000)
  const count = subjects * EVENTS_A_SUBJECT
  const rates = METERS.map((meter) => ({ meter, unitAmount: 1 }))
  const seed = await openSides(bench, { plans: { pro: { currency: "usd", rates } } })
  await query(seed.url, clockAt(MONTH.from, 0))
  await fromCallers(4, subjects, (number) =>
    seed.usage.subscribe({ subject: subjectName(number), plan: "pro" }),
  )
  const events = eventsOf({ subjects, instant: acrossTheMonth(count) }, count)
  await recordAll(
    seed.usage,
    events.map((event, index) => ({ ...event, meter: METERS[index % 2] })),
    1_000,
  )
  await query(seed.url, `${clockAt(MONTH.to, 0)}; ${COPY_TO_BASELINE}`)
  // As the usage-flush job leaves it: every finished hour is hashed.
  while ((await query(seed.url, "select from usage_hour where hash is null limit 1")).length > 0)
    await seed.usage.runUpkeep()
  await query(seed.url, "vacuum analyze")
  await seed.stop()

  for (let run = 0; run < bench.runs; run++) {
    const { usage, baseline, knex, url, close } = await openSides(
      bench,
      { plans: { pro: { currency: "usd", rates } } },
      { copyOf: seed.url },
    )
    // At the period's end the job opens the next ones, and a minute later it closes the last.
    const opening = await perSecond(subjects, async () =>
      mustEqual("Periods opened", (await usage.runBilling()).opened, subjects),
    )
    await query(url, clockAt(MONTH.to, 60_000))
    const ours = await perSecond(subjects, async () =>
      mustEqual("Periods closed", (await usage.runBilling()).closed, subjects),
    )
    const other = await perSecond(subjects, async () => {
      for (let number = 0; number < subjects; number++) {
        const subject = subjectName(number)
        const lines = []
        for (const meter of METERS)
          lines.push(Number((await baseline.read({ meter, subject, ...MONTH }))[0].total))
        await knex("plain_result").insert({
          id: subject,
          subject,
          lines: JSON.stringify(lines),
          total: lines[0] + lines[1],
        })
      }
    })
    const [billed] = await query(
      url,
      "select sum((document ->> 'total')::bigint) as ours, (select sum(total) from plain_result) as plain from usage_result",
    )
    mustEqual("The amount billed", billed.ours, billed.plain)
    bench.report.add({
      name: "The billing job closes 10,000 subjects",
      unit: "subjects/s",
      ours,
      other,
      target: 5,
    })
    bench.report.add({ name: "It opens their next periods", unit: "subjects/s", ours: opening })
    await close()
  }
  await seed.close()
}
