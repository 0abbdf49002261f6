import { Client } from "pg"
import { onTestFinished } from "vitest"
import { DAY_MS, MINUTE_MS } from "../../src/core/time"
import type { UsageModuleService } from "../../src/modules/usage/service"
import { until } from "../support/until"
import type { Ledger } from "./harness"

export const ALWAYS = { from: "1970-01-01T00:00:00Z", to: "2200-01-01T00:00:00Z" }

export async function logged(usage: UsageModuleService, subject: string, meter = "calls") {
  return (await usage.aggregate({ meter, subject, ...ALWAYS })).total
}

export async function used(usage: UsageModuleService, subject: string, meter = "calls") {
  return (await usage.checkQuota({ meter, subject })).used
}

/** Before a test on the real clock: days and months, and so their quotas, start anew at midnight UTC. */
export function clearOfMidnight() {
  return until("midnight has passed", () => Date.now() % DAY_MS < DAY_MS - MINUTE_MS, 2 * MINUTE_MS)
}

/** A connection that stays open until the test ends, as a host's transaction has. */
export async function connect(url: string) {
  const client = new Client(url)
  await client.connect()
  onTestFinished(() => client.end())
  return client
}

/** Resolves once `count` statements wait for a lock. */
export function whenBlocked(ledger: Ledger, count = 1) {
  const blocked =
    "select from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'"
  return until(`${count} are blocked`, async () => (await ledger.sql(blocked)).length >= count)
}

/** The module's tables that hold `text` anywhere. */
export async function tablesHolding(sql: Ledger["sql"], text: string) {
  const tables = await sql("select tablename from pg_tables where tablename like 'usage\\_%' order by 1")
  const counts = tables.map(
    ({ tablename }) => `select '${tablename}' as name from ${tablename} t where strpos(t::text, $1) > 0`,
  )
  return (await sql(`${counts.join(" union ")} order by 1`, [text])).map(({ name }) => name)
}
