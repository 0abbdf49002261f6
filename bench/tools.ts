import { createRequire } from "node:module"
import path from "node:path"
import { monitorEventLoopDelay } from "node:perf_hooks"
import { setTimeout as sleep } from "node:timers/promises"
import { setFlagsFromString } from "node:v8"
import { runInNewContext } from "node:vm"
import { buildPlugin } from "../integration-tests/harness/host"
import { migrateModule, startModule } from "../integration-tests/harness/module"
import type { ModuleCode, RunningModule } from "../integration-tests/harness/module"
import { createDatabase, query } from "../integration-tests/harness/postgres"
import type { UsagePluginOptions } from "../src/modules/usage"
import { Baseline, BASELINE_SCHEMA } from "./baseline"
import { median } from "./report"
import type { Report } from "./report"

export type Bench = {
  postgresUrl: string
  report: Report
  runs: number
  /** Scales a number of events or subjects by --scale. */
  size(full: number): number
}

export type Sides = RunningModule & { url: string; baseline: Baseline; close(): Promise<void> }

/** A file of the compiled module, since the source runs slower under a TypeScript loader than it does in a host. */
export async function compiled<Exports>(file: string): Promise<Exports> {
  return createRequire(__filename)(path.join(await buildPlugin(), ".medusa/server/src/modules/usage", file))
}

export async function startCompiled(url: string, options: UsagePluginOptions): Promise<RunningModule> {
  return startModule(url, options, (await compiled<{ default: ModuleCode }>("index")).default)
}

/** Our module and the baseline on one new database and one pool. */
export async function openSides(
  bench: Bench,
  options: UsagePluginOptions = {},
  { via = async (url: string) => url, copyOf = "" } = {},
): Promise<Sides> {
  const database = await createDatabase(
    bench.postgresUrl,
    copyOf ? { template: new URL(copyOf).pathname.slice(1) } : {},
  )
  if (!copyOf) await migrateModule(database.url).then(() => query(database.url, BASELINE_SCHEMA))
  const module = await startCompiled(await via(database.url), options)
  const close = (): Promise<void> => module.stop().then(() => database.drop())
  return { ...module, url: database.url, baseline: new Baseline(module.knex), close }
}

export async function milliseconds(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now()
  await work()
  return performance.now() - start
}

export async function perSecond(count: number, work: () => Promise<unknown>): Promise<number> {
  return (count * 1_000) / (await milliseconds(work))
}

/** For calls too quick to time singly: the median of as many as fit in 200 ms. */
export async function typicalMilliseconds(work: () => Promise<unknown>): Promise<number> {
  const times: number[] = []
  for (const end = performance.now() + 200; performance.now() < end;) times.push(await milliseconds(work))
  return median(times)
}

/** Times two reads, after checking that they give the same answer. */
export async function compareReads(
  bench: Bench,
  name: string,
  target: number | undefined,
  ours: () => Promise<unknown>,
  other: () => Promise<unknown>,
): Promise<void> {
  mustEqual(name, await ours(), await other())
  for (let run = 0; run < bench.runs; run++) {
    const times = { ours: await typicalMilliseconds(ours), other: await typicalMilliseconds(other) }
    bench.report.add({ name, unit: "ms", ...times, target })
  }
}

/** Makes `count` calls from `callers` loops at once. */
export async function fromCallers(
  callers: number,
  count: number,
  call: (index: number) => Promise<unknown>,
): Promise<void> {
  let next = 0
  const loop = async (): Promise<void> => {
    while (next < count) await call(next++)
  }
  await Promise.all(Array.from({ length: callers }, loop))
}

export async function longestStall(work: () => Promise<unknown>): Promise<number> {
  const delays = monitorEventLoopDelay({ resolution: 1 })
  delays.enable()
  await sleep(5)
  await work()
  await sleep(5)
  delays.disable()
  return delays.max / 1e6
}

setFlagsFromString("--expose-gc")
const collectGarbage = runInNewContext("gc") as () => void

export function liveMegabytes(): number {
  collectGarbage()
  const { heapUsed, external } = process.memoryUsage()
  return (heapUsed + external) / 1e6
}

/** So that a number is never reported for work that was not done. */
export function mustEqual(what: string, actual: unknown, expected: unknown): void {
  if (String(actual) !== String(expected)) throw new Error(`${what}: expected ${expected}, got ${actual}`)
}

export async function mustHoldRows(url: string, table: string, expected: number): Promise<void> {
  const [{ count }] = await query(url, `select count(*) from ${table}`)
  mustEqual(`Rows in ${table}`, count, expected)
}

/** Makes a Node process print its peak memory as it exits. */
export const PRINT_PEAK_MEMORY = `--import=data:text/javascript,${encodeURIComponent(
  'process.on("exit", () => console.error(`peak memory ${process.resourceUsage().maxRSS}`))',
)}`

export function peakMegabytes(logs: string): number {
  return (Number(/peak memory (\d+)/.exec(logs)![1]) * 1024) / 1e6
}
