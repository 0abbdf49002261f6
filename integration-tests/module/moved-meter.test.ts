import { readdirSync } from "node:fs"
import { expect, inject, onTestFinished, test } from "vitest"
import { migrateModule, MIGRATIONS } from "../harness/migrations"
import { createDatabase, query } from "../harness/postgres"
import { useLedger } from "./harness"

const MARCH = { from: "2026-03-01T00:00:00Z", to: "2026-04-01T00:00:00Z" }
const MOVE = "insert into usage_home (meter, sink, adopted) values ('api', 'clickhouse', true)"
const IS_GUARDED = "select from pg_trigger where tgname = 'usage_log_refuse_moved'"

const ledger = useLedger({
  billing: { currency: "usd", rates: [{ meter: "api", where: { model: "a" }, unitAmount: 1 }] },
})

test("with Postgres alone there is no guard, and after a move a process without the provider fails", async () => {
  const { usage } = ledger
  const event = { meter: "api", subject: "a", quantity: 1, occurredAt: MARCH.from }
  await usage.record(event, { wait: true })
  const period = await usage.openPeriod({ subject: "a", startsAt: MARCH.from, endsAt: MARCH.to })
  expect(await ledger.sql(IS_GUARDED)).toEqual([])

  await ledger.sql(`select usage_install_routing(); ${MOVE}`)
  const asked = { meter: "api", subject: "a", ...MARCH }
  expect((await usage.aggregate({ ...asked, meter: "other" })).total).toBe(0)
  for (const call of [
    () => usage.aggregate(asked),
    () => usage.breakdown(asked),
    () => usage.listEvents(asked),
    () => usage.previewPeriod(period.id),
    () => usage.closePeriod({ periodId: period.id }),
    () => usage.record({ ...event, quantity: 2 }, { wait: true }),
  ]) {
    await expect(call(), String(call)).rejects.toMatchObject({
      type: "unavailable",
      message: expect.stringContaining('moved to the sink "clickhouse"'),
    })
  }
  await ledger.sql("delete from usage_home")
})

test("a database that already has a meter in another sink keeps its guards through the upgrade", async () => {
  const database = await createDatabase(inject("postgresUrl"))
  onTestFinished(() => database.drop())
  const { true: generated, false: earlier } = Object.groupBy(
    readdirSync(MIGRATIONS),
    (file) => `${file.includes("UsageSchema")}`,
  )
  await migrateModule(database.url, "up", generated)
  await query(database.url, MOVE)
  await migrateModule(database.url, "up", earlier)
  expect(await query(database.url, IS_GUARDED)).toHaveLength(1)
  await expect(query(database.url, "select usage_may_read('{api}')")).rejects.toThrow("has moved")
  await migrateModule(database.url, "down", earlier)
})
