import path from "node:path"
import { setTimeout as sleep } from "node:timers/promises"
import { startClickHouse } from "../integration-tests/harness/clickhouse"
import type { ClickHouseDatabase } from "../integration-tests/harness/clickhouse"
import { buildPlugin } from "../integration-tests/harness/host"
import { query } from "../integration-tests/harness/postgres"
import { DAY_MS } from "../src/core/time"
import type { UsagePluginOptions } from "../src/modules/usage"
import { acrossTheMonth, eventsOf, load, MONTH, recordAll, subjectName } from "./events"
import type { Figure } from "./report"
import { mustEqual, openSides, perSecond, startCompiled, typicalMilliseconds } from "./tools"
import type { Bench, Sides } from "./tools"

const meter = "api_request"
const MONTHS = 10

async function untilMerged(database: ClickHouseDatabase): Promise<void> {
  while ((await database.query("SELECT 1 FROM system.merges")).length > 0) await sleep(100)
}

/** Each sink has a module and a Postgres database of its own, and gets the same events. They take turns. */
async function compare(bench: Bench, database: ClickHouseDatabase, ours: Sides, other: Sides): Promise<void> {
  const [month, timed] = [bench.size(1_000_000), bench.size(300_000)]
  const onBoth = async (
    measure: (side: Sides) => Promise<number>,
  ): Promise<Pick<Figure, "ours" | "other">> => {
    await untilMerged(database)
    return { other: await measure(other), ours: await measure(ours) }
  }
  const storeMonth = async (back: number): Promise<void> => {
    const instant = (index: number): number => acrossTheMonth(month)(index % month) - back * 31 * DAY_MS
    for (const { usage } of [other, ours]) {
      await load(usage, { subjects: 1, instant, properties: true }, month, back * month)
    }
  }
  const read = ({ usage }: Sides, properties?: { model: string }): Promise<number> =>
    typicalMilliseconds(async () => {
      const { eventCount } = await usage.aggregate({ meter, subject: subjectName(0), ...MONTH, properties })
      mustEqual("Events read", eventCount, Math.ceil(month / (properties ? 4 : 1)))
    })

  await storeMonth(0)
  await read(other)
  const alone: number[] = []
  for (let run = 0; run < bench.runs; run++) {
    const filtered = await onBoth((side) => read(side, { model: "large" }))
    bench.report.add({ name: "A filtered sum over 1M events", unit: "ms", ...filtered, target: 2 })
    const whole = await onBoth(read)
    bench.report.add({ name: "The same with no filter, hours already hashed", unit: "ms", ...whole })
    alone.push(whole.ours)
  }

  for (let back = 1; back < MONTHS; back++) await storeMonth(back)
  await untilMerged(database)
  for (const before of alone) {
    const name = "That read with ten times the history, against itself before"
    bench.report.add({ name, unit: "ms", ours: await read(ours), other: before, target: 1 / 1.5 })
  }

  let stored = MONTHS * month
  for (let run = 0; run < bench.runs; run++, stored += timed) {
    const events = eventsOf({ subjects: 1_000, properties: true }, timed, stored)
    const rates = await onBoth(({ usage }) => perSecond(timed, () => recordAll(usage, events, 1_000)))
    bench.report.add({ name: "`record` with 10M events stored", unit: "events/s", ...rates, target: 1.5 })
  }
  for (const { usage } of [other, ours])
    mustEqual("Events written", (await usage.getStatus()).counts.written, stored)

  const bytes = await onBoth(async (side) => {
    const [inPostgres] = await query(
      side.url,
      "select sum(pg_total_relation_size(relid))::float8 as bytes from pg_stat_user_tables",
    )
    if (side === other) return inPostgres.bytes / stored
    const [inClickHouse] = await database.query<{ bytes: string }>(
      "SELECT toString(sum(bytes_on_disk)) AS bytes FROM system.parts WHERE active AND database = currentDatabase()",
    )
    return (inPostgres.bytes + Number(inClickHouse.bytes)) / stored
  })
  bench.report.add({ name: "Disk, in both databases", unit: "bytes an event", ...bytes, target: 2 })
}

/** Verifies two of the stored months, which were closed with 200 rates by property and with one rate. */
async function manyRates(bench: Bench, { url }: Sides, options: UsagePluginOptions): Promise<void> {
  const verifying = async (count: number, back: number): Promise<number> => {
    const byUser = Array.from({ length: count - 1 }, (_, index) => ({ where: { user: `u${index}` } }))
    const rates = [...byUser, {}].map((rate) => ({ meter, unitAmount: 1, ...rate }))
    const { usage, stop } = await startCompiled(url, { ...options, billing: { currency: "usd", rates } })
    const [startsAt, endsAt] = [MONTH.from, MONTH.to].map(
      (edge) => new Date(Date.parse(edge) - back * 31 * DAY_MS),
    )
    const { result } = await usage.closePeriod({ subject: subjectName(0), startsAt, endsAt })
    return typicalMilliseconds(async () => {
      mustEqual("The period matches", (await usage.verifyPeriod(result.periodId)).matches, true)
    }).finally(stop)
  }
  const name = "`verifyPeriod` of 1M events with 200 rates, against one rate"
  bench.report.add({
    name,
    unit: "ms",
    ours: await verifying(200, 1),
    other: await verifying(1, 2),
    target: 1 / 1.5,
  })
}

export async function clickhouse(bench: Bench): Promise<void> {
  const server = await startClickHouse()
  const database = await server.createDatabase()
  const resolve = path.join(await buildPlugin(), ".medusa/server/src/providers/clickhouse")
  const providers = [{ resolve, id: "clickhouse", options: database.options }]
  const options = { providers, sink: "clickhouse" }
  const sides = [await openSides(bench, options), await openSides(bench)] as const
  try {
    await compare(bench, database, ...sides)
    await manyRates(bench, sides[0], options)
  } finally {
    for (const side of sides) await side.close()
    await database.drop()
    await server.close()
  }
}
