import { Client } from "pg"
import { expect, onTestFinished, vi } from "vitest"
import type { UsageModuleService } from "../../src/modules/usage/service"
import type { Ledger } from "./harness"

export const ALWAYS = { from: "1970-01-01T00:00:00Z", to: "2200-01-01T00:00:00Z" }

export async function logged(usage: UsageModuleService, subject: string, meter = "calls") {
  return (await usage.aggregate({ meter, subject, ...ALWAYS })).total
}

export async function used(usage: UsageModuleService, subject: string, meter = "calls") {
  return (await usage.checkQuota({ meter, subject })).used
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
  return vi.waitFor(async () => expect(await ledger.sql(blocked)).toHaveLength(count), 10_000)
}

/** The module's tables that hold `text` anywhere. */
export async function tablesHolding(sql: Ledger["sql"], text: string) {
  const tables = await sql("select tablename from pg_tables where tablename like 'usage\\_%' order by 1")
  const counts = tables.map(
    ({ tablename }) => `select '${tablename}' as name from ${tablename} t where strpos(t::text, $1) > 0`,
  )
  return (await sql(`${counts.join(" union ")} order by 1`, [text])).map(({ name }) => name)
}
