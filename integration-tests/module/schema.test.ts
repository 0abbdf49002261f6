import { afterEach, beforeEach, expect, test } from "vitest"
import { migrateModule } from "../harness/module"
import { UsageModuleService } from "../../src/modules/usage"
import { MeteringService } from "../../src/modules/usage/service/metering"
import { createLedger } from "./harness"
import type { Ledger } from "./harness"

let ledger: Ledger
beforeEach(async () => void (ledger = await createLedger()))
afterEach(() => ledger.close())

const objects = async () =>
  (
    await ledger.sql(`select relname as name from pg_class where relnamespace = 'public'::regnamespace
      union all select proname from pg_proc where pronamespace = 'public'::regnamespace order by 1`)
  ).map(({ name }) => name)

async function closeOnePeriod() {
  const { usage } = await ledger.start({ billing: { currency: "usd" } })
  await usage.record({ meter: "api", subject: "a", quantity: 1, occurredAt: "2026-03-01T10:00:00Z" })
  await usage.closePeriod({ subject: "a", startsAt: "2026-03-01T00:00:00Z", endsAt: "2026-04-01T00:00:00Z" })
}

test("migrations go down and up again, and leave the names of @zanreal/medusa-usage free", async () => {
  const created = await objects()
  expect(created.filter((name) => !name.startsWith("usage_"))).toEqual([])
  expect(
    created.filter((name) => ["usage_event", "usage_billing_period", "usage_period_result"].includes(name)),
  ).toEqual([])
  await migrateModule(ledger.url, "down")
  expect(await objects()).toEqual([])
  await migrateModule(ledger.url)
  expect(await objects()).toEqual(created)
})

test("a rollback never drops events or results", async () => {
  await closeOnePeriod()
  await expect(migrateModule(ledger.url, "down")).rejects.toThrow("append-only")
  expect(
    await ledger.sql("select (select count(*) from usage_log) + count(*) as kept from usage_result"),
  ).toEqual([{ kept: "2" }])
})

test("the database refuses to change events and results, and the service has no way to ask", async () => {
  await closeOnePeriod()
  for (const [table, column] of [
    ["usage_log", "quantity"],
    ["usage_result", "watermark"],
  ]) {
    for (const statement of [
      `update ${table} set ${column} = 0`,
      `delete from ${table}`,
      `truncate ${table}`,
    ]) {
      await expect(ledger.sql(statement), statement).rejects.toThrow("append-only")
    }
  }
  expect(
    [UsageModuleService, MeteringService]
      .flatMap(({ prototype }) => Object.getOwnPropertyNames(prototype))
      .filter((name) => /update|delete|upsert|restore/i.test(name)),
  ).toEqual([])
})

test("a test suite can truncate every table: freely while the log is empty, and with a setting once it is not", async () => {
  const [{ truncate }] = await ledger.sql(
    "select 'truncate ' || string_agg(table_name, ', ') as truncate from information_schema.tables where table_schema = 'public'",
  )
  await ledger.sql(truncate)
  await closeOnePeriod()
  await expect(ledger.sql(truncate)).rejects.toMatchObject({
    hint: expect.stringContaining("medusa_usage.allow_truncate"),
  })
  await ledger.sql(`set medusa_usage.allow_truncate = on; ${truncate}`)
  await closeOnePeriod()
  expect(await ledger.sql("select count(*) from usage_log")).toEqual([{ count: "1" }])
})

test.each(["drop index usage_log_key", "drop trigger usage_log_roll_up on usage_log"])(
  "nothing is written to a database that is half restored: %s",
  async (notYetMade) => {
    const { usage } = await ledger.start()
    await ledger.sql(notYetMade)
    await expect(
      usage.record({ meter: "api", subject: "a", quantity: 1 }, { wait: true }),
    ).rejects.toMatchObject({
      type: "unavailable",
      message: expect.stringContaining("being restored"),
    })
    expect(await ledger.sql("select from usage_subject")).toEqual([])
  },
)
