import { chmod, mkdtemp, rm } from "node:fs/promises"
import { tmpdir } from "node:os"
import path from "node:path"
import { startProxy } from "../integration-tests/support/proxy"
import type { Proxy } from "../integration-tests/support/proxy"
import { query } from "../integration-tests/harness/postgres"
import type { UsagePluginOptions } from "../src/modules/usage"
import type { PlainEvent } from "./baseline"
import type * as journal from "../src/modules/usage/ingest/journal"
import { eventsOf, oneInTenLate, recordAll, shuffledOverADay } from "./events"
import type { Shape } from "./events"
import {
  compiled,
  fromCallers,
  longestStall,
  milliseconds,
  mustHoldRows,
  openSides,
  perSecond,
} from "./tools"
import type { Bench, Sides } from "./tools"

const USUAL: Shape = { subjects: 1_000 }
const EVENTS = 200_000

const SHAPES: { name: string; shape: Shape; perCall?: number; target?: number; delayMs?: number }[] = [
  { name: "one event a call", shape: USUAL, perCall: 1, target: 4 },
  { name: "1,000 a call", shape: USUAL, target: 4 },
  { name: "one hot subject", shape: { subjects: 1 } },
  { name: "100,000 sparse subjects, all new", shape: { subjects: 100_000 } },
  { name: "shuffled over a day", shape: { ...USUAL, instant: shuffledOverADay } },
  { name: "one in ten up to a month late", shape: { ...USUAL, instant: oneInTenLate } },
  {
    name: "half duplicates",
    shape: { ...USUAL, identity: (index) => Math.floor(index / 20_000) * 10_000 + (index % 10_000) },
  },
  { name: "with properties", shape: { ...USUAL, properties: true } },
  { name: "with properties and metadata", shape: { ...USUAL, properties: true, metadata: true } },
  { name: "2 ms to the database", shape: USUAL, delayMs: 2 },
]

async function bytesOf(url: string, tables: string): Promise<number> {
  const [{ bytes }] = await query(
    url,
    "select sum(pg_total_relation_size(oid)) as bytes from pg_class where relkind = 'r' and relname like $1",
    [tables],
  )
  return Number(bytes)
}

export async function compareDisk(bench: Bench, { url }: Sides, events: number): Promise<void> {
  const [ours, other] = [await bytesOf(url, "usage%"), await bytesOf(url, "plain_event")]
  const perEvent = { ours: ours / events, other: other / events }
  bench.report.add({ name: "Disk, rollups included", unit: "bytes an event", ...perEvent, target: 2 })
}

async function compare(
  bench: Bench,
  { name, shape, perCall = 1_000, target = 2, delayMs }: (typeof SHAPES)[number],
): Promise<void> {
  let proxy: Proxy | undefined
  const sides = await openSides(
    bench,
    {},
    { via: async (url) => (delayMs ? (proxy = await startProxy(url)).url : url) },
  )
  proxy?.delay(delayMs!)
  const events = eventsOf(shape, bench.size(EVENTS))
  const ours = await perSecond(events.length, () => recordAll(sides.usage, events, perCall))
  const other = await perSecond(events.length, () => recordAll(sides.baseline, events, perCall))
  const distinct = new Set(events.map((event) => event.idempotencyKey)).size
  for (const table of ["usage_log", "plain_event"]) await mustHoldRows(sides.url, table, distinct)
  bench.report.add({ name: `\`record\`, ${name}`, unit: "events/s", ours, other, target })
  if (target === 4 && perCall > 1) {
    await compareDisk(bench, sides, distinct)
    bench.report.add({
      name: "`record`, against bare `COPY` with no index",
      unit: "events/s",
      ours,
      other: await copyRate(sides),
    })
  }
  await sides.close()
  await proxy?.close()
}

/** The limit: the same rows, already encoded, into a table with no index and no trigger. */
async function copyRate({ url }: Sides): Promise<number> {
  const folder = await mkdtemp(path.join(tmpdir(), "usage-copy-"))
  const file = path.join(folder, "rows")
  // The server, which may run as another user, writes the file.
  await chmod(folder, 0o777)
  await query(url, `create table bare (like usage_log); copy usage_log to '${file}' (format binary)`)
  const [{ count }] = await query(url, "select count(*) from usage_log")
  const rate = await perSecond(Number(count), () => query(url, `copy bare from '${file}' (format binary)`))
  await rm(folder, { recursive: true })
  return rate
}

async function journalCost(bench: Bench, perCall: number): Promise<void> {
  const events = eventsOf(USUAL, bench.size(EVENTS))
  const rate = async (): Promise<number> => {
    const sides = await openSides(bench)
    return perSecond(events.length, () => recordAll(sides.usage, events, perCall)).finally(sides.close)
  }
  const ours = await rate()
  const { Journal } = await compiled<typeof journal>("ingest/journal")
  const { append, release } = Journal.prototype
  const nowhere = {} as ReturnType<typeof append>
  Object.assign(Journal.prototype, { append: () => nowhere, release: () => {} })
  const other = await rate().finally(() => Object.assign(Journal.prototype, { append, release }))
  bench.report.add({
    name: `\`record\`, ${perCall.toLocaleString("en-US")} a call, against itself with no journal`,
    unit: "events/s",
    ours,
    other,
    target: 0.8,
  })
}

export async function waitingCallers(
  bench: Bench,
  events: PlainEvent[],
  options: UsagePluginOptions = {},
): Promise<void> {
  const sides = await openSides(bench, options)
  const [ours, other] = [await timeWaits(sides.usage), await timeWaits(sides.baseline)]
  async function timeWaits(
    side: Pick<Sides["baseline"], "record"> | Sides["usage"],
  ): Promise<{ rate: number; p99: number }> {
    const times: number[] = []
    const call = async (index: number): Promise<unknown> =>
      times.push(await milliseconds(() => side.record(events[index], { wait: true })))
    const rate = await perSecond(events.length, () => fromCallers(64, events.length, call))
    return { rate, p99: times.sort((left, right) => left - right)[Math.floor(times.length * 0.99)] }
  }
  await mustHoldRows(sides.url, "usage_log", events.length)
  bench.report.add({
    name: "`record` waiting for its commit, 64 callers",
    unit: "events/s",
    ours: ours.rate,
    other: other.rate,
    target: 5,
  })
  bench.report.add({ name: "The same, p99", unit: "ms", ours: ours.p99, other: other.p99 })
  await sides.close()
}

async function stalls(bench: Bench): Promise<void> {
  const sides = await openSides(bench)
  const times: number[] = []
  const single = eventsOf(USUAL, 50_000)
  const ofSingles = await longestStall(async () => {
    for (const event of single) times.push(await milliseconds(() => sides.usage.record(event)))
    await sides.usage.flush()
  })
  const large = eventsOf({ ...USUAL, properties: true }, 30_000, single.length)
  const ofLarge = await longestStall(() => recordAll(sides.usage, large, 10_000))
  bench.report.add({
    name: "`record`, one event a call, p99",
    unit: "ms",
    ours: times.sort((left, right) => left - right)[49_500],
  })
  bench.report.add({
    name: "Longest event-loop stall, one event a call",
    unit: "ms",
    ours: ofSingles,
    limit: 50,
  })
  bench.report.add({
    name: "Longest event-loop stall, 10,000 with properties a call",
    unit: "ms",
    ours: ofLarge,
    limit: 50,
  })
  await sides.close()
}

export async function ingest(bench: Bench): Promise<void> {
  for (let run = 0; run < bench.runs; run++) {
    for (const shape of SHAPES.slice(0, 2)) await compare(bench, shape)
    await waitingCallers(bench, eventsOf(USUAL, bench.size(20_000)))
    for (const perCall of [1, 1_000]) await journalCost(bench, perCall)
    await stalls(bench)
  }
}

export async function shapes(bench: Bench): Promise<void> {
  for (let run = 0; run < bench.runs; run++) {
    for (const shape of SHAPES.slice(2))
      await compare({ ...bench, size: (full) => bench.size(full / 2) }, shape)
  }
}
