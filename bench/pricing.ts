import { query } from "../integration-tests/harness/postgres"
import type { UsageModuleService, UsagePluginOptions } from "../src/modules/usage"
import { COPY_TO_BASELINE, MONTH, subjectName } from "./events"
import { BY_MODEL_AND_TYPE, BY_REGION_TOO, METER, pricedBy, pricedEvent } from "./priced-load"
import { compareReads, milliseconds, mustEqual, openSides, startCompiled, typicalMilliseconds } from "./tools"
import type { Bench, Sides } from "./tools"

const [LARGE, SMALL] = [subjectName(0), subjectName(1)]
const BIG = { meter: METER, subject: LARGE, ...MONTH }
// A subscription's period starts at any instant, and so inside an hour.
const PERIOD = { startsAt: "2026-02-28T23:41:07.123Z", endsAt: MONTH.to }

const FORGET_PERIODS = `set session_replication_role = replica;
  delete from usage_period; delete from usage_result; delete from usage_result_state; delete from usage_line_total`

const sumOf = (rows: { total: number | string }[]): number =>
  rows.reduce((sum, { total }) => sum + Number(total), 0)

async function fill(usage: UsageModuleService, subject: string, count: number): Promise<void> {
  for (let done = 0; done < count; done += 1_000) {
    const length = Math.min(1_000, count - done)
    await usage.record(Array.from({ length }, (_, index) => pricedEvent(done + index, count, subject)))
  }
  await usage.flush()
}

async function amountsSoFar(bench: Bench, { usage, baseline, url }: Sides): Promise<void> {
  const open = async (subject: string): Promise<string> => (await usage.openPeriod({ subject, ...PERIOD })).id
  const [large, small] = [await open(LARGE), await open(SMALL)]
  const amount = async (id = large): Promise<number> => (await usage.previewPeriod(id)).total
  const plain = async (): Promise<number> =>
    sumOf(
      await baseline.read(
        BIG,
        "sum(quantity) as total",
        "group by properties ->> 'model', properties ->> 'type'",
      ),
    )

  await compareReads(bench, "Amount so far, 1M events, 36 rates", 30, amount, plain)
  let extra = 0
  for (let run = 0; run < bench.runs; run++) {
    const add = async (name: string, ours: number, other?: number, target?: number): Promise<void> =>
      bench.report.add({ name, unit: "ms", ours, other, target })
    await add(
      "The same, against 10,000 events",
      await typicalMilliseconds(amount),
      await typicalMilliseconds(() => amount(small)),
      0.5,
    )
    const recordThenAsk = (subject: string, id: string) => async (): Promise<number> => {
      const occurredAt = new Date(Date.parse(MONTH.to) - 1).toISOString()
      await usage.record({
        ...pricedEvent(0, 1, subject),
        quantity: 0,
        occurredAt,
        idempotencyKey: `extra_${extra++}`,
      })
      return amount(id)
    }
    await add(
      "One more event and then the amount, against 10,000 events",
      await typicalMilliseconds(recordThenAsk(LARGE, large)),
      await typicalMilliseconds(recordThenAsk(SMALL, small)),
      0.5,
    )
    await usage.runUpkeep()
    await query(url, "delete from usage_line_total")
    await add("The first time that it is asked for", await milliseconds(amount), await milliseconds(plain))
  }
}

async function breakdowns(bench: Bench, { usage, baseline }: Sides): Promise<void> {
  for (const [timeZone, property, name, target] of [
    ["UTC", "model", "`breakdown` of the month by day and model", 30],
    ["Asia/Kolkata", "model", "The same in a time zone whose days start inside an hour", undefined],
    ["UTC", "region", "By day and a property that is not cached", undefined],
  ] as const) {
    const figures = (rows: { total: number | string }[]): string => `${rows.length} rows, ${sumOf(rows)}`
    const groups = `group by date_trunc('day', occurred_at, '${timeZone}'), properties ->> '${property}'`
    await compareReads(
      bench,
      name,
      target,
      async () =>
        figures((await usage.breakdown({ ...BIG, interval: "day", timeZone, groupBy: property })).rows),
      async () => figures(await baseline.read(BIG, "sum(quantity) as total, count(*)", groups)),
    )
  }
}

async function timeBill(
  { url }: Sides,
  options: UsagePluginOptions,
): Promise<{ close: number; verify: number }> {
  await query(url, `${FORGET_PERIODS}; update usage_hour set hash = null`)
  const { usage, stop } = await startCompiled(url, options)
  const { id: periodId } = await usage.openPeriod({ subject: LARGE, ...PERIOD })
  const close = await milliseconds(() => usage.closePeriod({ periodId }))
  const verify = await milliseconds(async () =>
    mustEqual("Verified", (await usage.verifyPeriod(periodId)).matches, true),
  )
  await stop()
  return { close, verify }
}

async function bills(bench: Bench, sides: Sides): Promise<void> {
  for (let run = 0; run < bench.runs; run++) {
    const one = await timeBill(sides, pricedBy([{}]))
    for (const filters of [BY_MODEL_AND_TYPE, BY_REGION_TOO]) {
      const many = await timeBill(sides, pricedBy(filters))
      for (const step of ["close", "verify"] as const) {
        const name = `\`${step}Period\`, ${filters.length} rates, against one rate and no cached hash`
        bench.report.add({ name, unit: "ms", ours: many[step], other: one[step], target: 1 / 1.5 })
      }
    }
  }
}

/** Reads and bills of a subject with 1M events in the month, which are priced by their properties. */
export async function pricing(bench: Bench): Promise<void> {
  const sides = await openSides(bench, pricedBy(BY_MODEL_AND_TYPE))
  await fill(sides.usage, LARGE, bench.size(1_000_000))
  await fill(sides.usage, SMALL, 10_000)
  await query(sides.url, COPY_TO_BASELINE)
  await query(sides.url, "vacuum analyze")
  const ours = await milliseconds(() => sides.usage.runUpkeep())
  bench.report.add({ name: "The job hashes the month and totals it by property", unit: "ms", ours })

  await breakdowns(bench, sides)
  await amountsSoFar(bench, sides)
  await bills(bench, sides)

  const few = { ...BIG, subject: subjectName(2) }
  await fill(sides.usage, few.subject, 100)
  await sides.baseline.record(
    Array.from({ length: 100 }, (_, index) => pricedEvent(index, 100, few.subject)),
    { wait: true },
  )
  await compareReads(
    bench,
    "`aggregate`, 100 events",
    1,
    async () => (await sides.usage.aggregate(few)).total,
    async () => (await sides.baseline.read(few))[0].total,
  )
  await sides.close()
}
