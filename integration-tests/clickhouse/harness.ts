import { afterAll, beforeAll, onTestFinished } from "vitest"
import { startClickHouse } from "../../scripts/lib/clickhouse"
import type { ClickHouseServer } from "../../scripts/lib/clickhouse"
import { clickHouseProvider } from "../../scripts/lib/clickhouse-provider"
import { createLedger } from "../module/harness"

/** One ClickHouse for a file. What it returns makes a pair of empty databases, one there and one in Postgres. */
export function useClickHouse() {
  let server: ClickHouseServer
  beforeAll(async () => void (server = await startClickHouse()))
  afterAll(() => server.close())

  return async function createDatabases(onEnd: (cleanup: () => Promise<void>) => void = onTestFinished) {
    const [ledger, clickhouse] = await Promise.all([createLedger(), server.createDatabase()])
    onEnd(async () => {
      await ledger.close()
      await clickhouse.drop()
    })
    return { ledger, clickhouse, providers: [clickHouseProvider({ url: clickhouse.url })] }
  }
}

export const YEAR = { from: "2024-01-01T00:00:00Z", to: "2025-01-01T00:00:00Z" }
export const PERIOD = { startsAt: YEAR.from, endsAt: YEAR.to }
