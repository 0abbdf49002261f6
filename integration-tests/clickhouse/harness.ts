import { fork } from "node:child_process"
import { once } from "node:events"
import { mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { afterAll, beforeAll, onTestFinished } from "vitest"
import { startClickHouse } from "../harness/clickhouse"
import type { ClickHouseServer, Layout } from "../harness/clickhouse"
import { clickHouseProvider } from "../harness/clickhouse-provider"
import type { UsagePluginOptions } from "../../src/modules/usage/options"
import { createLedger } from "../module/harness"

export const TWO_SHARDS: Layout = [{}, {}]

/** For `describe.each`. */
export const LAYOUTS = [
  { name: "one server", layout: undefined },
  { name: "two shards", layout: TWO_SHARDS },
]

/** One ClickHouse for a suite. What it returns makes a pair of empty databases, one there and one in Postgres. */
export function useClickHouse(layout?: Layout) {
  let server: ClickHouseServer
  beforeAll(async () => void (server = await startClickHouse(layout)))
  afterAll(() => server.close())

  return async function createDatabases(onEnd: (cleanup: () => Promise<void>) => void = onTestFinished) {
    const [ledger, clickhouse] = await Promise.all([createLedger(), server.createDatabase()])
    onEnd(async () => {
      await ledger.close()
      await clickhouse.drop()
    })
    return { ledger, clickhouse, providers: [clickHouseProvider(clickhouse.options)], nodes: server.nodes }
  }
}

export const YEAR = { from: "2024-01-01T00:00:00Z", to: "2025-01-01T00:00:00Z" }
export const PERIOD = { startsAt: YEAR.from, endsAt: YEAR.to }

/** A module in another process. It takes one call at a time. */
export function forkModule(databaseUrl: string, options: UsagePluginOptions) {
  const journalDir = mkdtempSync(join(tmpdir(), "usage-journal-"))
  const args = [databaseUrl, JSON.stringify({ journalDir, ...options })]
  const child = fork(join(__dirname, "remote-module.ts"), args, { execArgv: ["--import", "tsx"] })
  const exited = once(child, "exit")
  const kill = async () => void (child.kill("SIGKILL"), await exited)
  onTestFinished(() => kill().then(() => rmSync(journalDir, { recursive: true })))
  return {
    journalDir,
    kill,
    async call(method: string, ...args: unknown[]) {
      child.send({ method, args })
      return (await once(child, "message"))[0]
    },
  }
}
