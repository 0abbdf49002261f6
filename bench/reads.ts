import { rmSync } from "node:fs"
import { tmpdir } from "node:os"
import path from "node:path"
import { run } from "../integration-tests/harness/child"
import { buildPlugin } from "../integration-tests/harness/host"
import { query } from "../integration-tests/harness/postgres"
import type { UsageModuleService } from "../src/modules/usage"
import { acrossTheMonth, COPY_TO_BASELINE, eventsOf, load, MONTH, subjectName } from "./events"
import {
  compareReads,
  milliseconds,
  openSides,
  peakMegabytes,
  PRINT_PEAK_MEMORY,
  startCompiled,
  typicalMilliseconds,
} from "./tools"
import type { Bench, Sides } from "./tools"

const BIG = { meter: "api_request", subject: subjectName(0), ...MONTH }
const SMALL = { ...BIG, meter: "small" }

// Each gives the other fields of a snapshot too, as the baseline's sum does.
const SNAPSHOT = "count(*), min(occurred_at), max(occurred_at)"
const LATEST = `select quantity from plain_event where meter = '${BIG.meter}' and subject = '${BIG.subject}'
  and occurred_at < '${BIG.to}' order by occurred_at desc, id desc limit 1`
const OTHER_AGGREGATIONS = [
  { options: { aggregation: "max" }, total: "max(quantity)" },
  { options: { aggregation: "latest" }, total: `(${LATEST})` },
  { options: { aggregation: "unique", property: "user" }, total: "count(distinct properties -> 'user')" },
] as const

export async function reads(bench: Bench): Promise<void> {
  const sides = await openSides(bench, {
    billing: { currency: "usd", rates: [{ meter: BIG.meter, unitAmount: 1 }] },
  })
  const { usage, baseline, url } = sides
  const count = bench.size(1_000_000)
  await load(usage, { subjects: 1, instant: acrossTheMonth(count), properties: true }, count)
  await usage.record(
    eventsOf({ subjects: 1, instant: acrossTheMonth(100) }, 100).map((event) => ({
      ...event,
      meter: SMALL.meter,
    })),
    { wait: true },
  )
  await query(url, COPY_TO_BASELINE)
  await query(url, "vacuum analyze")
  const { result } = await usage.closePeriod({ subject: BIG.subject, startsAt: MONTH.from, endsAt: MONTH.to })

  const total =
    (service: UsageModuleService, input: typeof BIG & { properties?: { model: string } }) => async () =>
      (await service.aggregate(input)).total
  const plain =
    (...read: Parameters<typeof baseline.read>) =>
    async () =>
      (await baseline.read(...read))[0].total

  await compareReads(
    bench,
    "`aggregate`, 1M events, hours already hashed",
    100,
    total(usage, BIG),
    plain(BIG),
  )
  await compareReads(bench, "`aggregate`, 100 events", 1, total(usage, SMALL), plain(SMALL))
  const forgetHashes = (): Promise<unknown> => sides.knex.raw("update usage_hour set hash = null")
  await compareReads(
    bench,
    "`aggregate`, 1M events, hours not yet hashed",
    1 / 1.5,
    () => forgetHashes().then(total(usage, BIG)),
    plain(BIG),
  )
  await compareReads(
    bench,
    "`verifyPeriod`, 1M events",
    1 / 1.5,
    async () => (await usage.verifyPeriod(result.periodId)).recomputedTotal,
    plain(BIG),
  )
  const large = { ...BIG, properties: { model: "large" } }
  await compareReads(
    bench,
    "`aggregate` with a property filter",
    0.5,
    total(usage, large),
    plain(BIG, undefined, `and properties @> '{"model":"large"}'`),
  )
  for (const one of OTHER_AGGREGATIONS) {
    const module = await startCompiled(url, { meters: { [BIG.meter]: one.options } })
    const other = plain(BIG, `${one.total} as total, ${SNAPSHOT}`)
    await compareReads(
      bench,
      `\`aggregate\`, \`${one.options.aggregation}\``,
      0.5,
      total(module.usage, BIG),
      other,
    )
    await module.stop()
  }
  await compareReads(
    bench,
    "`breakdown` of the month by day",
    50,
    async () => (await usage.breakdown({ ...BIG, interval: "day" })).rows.map((row) => row.total),
    async () =>
      (
        await baseline.read(
          BIG,
          "date_trunc('day', occurred_at, 'UTC'), sum(quantity) as total, count(*)",
          "group by 1 order by 1",
        )
      ).map((row) => row.total),
  )
  await pages(bench, usage, "one subject", BIG)
  await evidence(bench, sides, result.periodId)
  await sides.close()
}

/** The page at the window's end, reached by a cursor, against the page at its start. */
export async function pages(
  bench: Bench,
  usage: UsageModuleService,
  name: string,
  query: typeof MONTH & { meter: string },
): Promise<void> {
  const lastHour = new Date(Date.parse(query.to) - 3_600_000).toISOString()
  const { nextCursor: cursor } = await usage.listEvents({ ...query, from: lastHour, limit: 1 })
  for (let run = 0; run < bench.runs; run++) {
    const ours = await typicalMilliseconds(() => usage.listEvents({ ...query, cursor }))
    const other = await typicalMilliseconds(() => usage.listEvents(query))
    bench.report.add({
      name: `\`listEvents\`, ${name}: a page at the end, against the first`,
      unit: "ms",
      ours,
      other,
      target: 0.8,
    })
  }
}

async function evidence(bench: Bench, { url }: Sides, periodId: string): Promise<void> {
  const file = path.join(tmpdir(), `usage-evidence-${process.pid}.ndjson`)
  for (let round = 0; round < bench.runs; round++) {
    const script = path.join(__dirname, "export-evidence.ts")
    const printed = await run(process.execPath, ["--import", "tsx", script, url, periodId, file])
    const { ms, megabytes } = JSON.parse(printed.slice(printed.lastIndexOf("{")))
    bench.report.add({ name: "Evidence for 1M events, export", unit: "ms", ours: ms })
    bench.report.add({
      name: "The same, extra resident memory in a new process",
      unit: "MB",
      ours: megabytes,
      limit: 150,
    })
  }

  const cli = path.join(await buildPlugin(), ".medusa/server/src/cli/main.js")
  let logs = ""
  const verifyMs = await milliseconds(
    async () => (logs = await run(process.execPath, [PRINT_PEAK_MEMORY, cli, "verify", file])),
  )
  bench.report.add({ name: "`medusa-usage verify` on that file", unit: "ms", ours: verifyMs })
  bench.report.add({
    name: "The same, the whole process's peak memory",
    unit: "MB",
    ours: peakMegabytes(logs),
    limit: 150,
  })
  rmSync(file)
}
