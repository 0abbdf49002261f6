import { afterEach, beforeEach, expect, test } from "vitest"
import { verifyEvidence } from "../../src/core/evidence/verify"
import { meterTable } from "../../src/modules/usage"
import { evidenceLines } from "./billing-support"
import { createLedger } from "./harness"
import type { Ledger } from "./harness"

const MARCH = { from: "2026-03-01T00:00:00Z", to: "2026-04-01T00:00:00Z" }

let ledger: Ledger
beforeEach(async () => void (ledger = await createLedger()))
afterEach(() => ledger.close())

test("every table has a replica identity, so erasure and metered tables work under a publication", async () => {
  await ledger.sql(`create table calls (customer text); create publication everything for all tables;
    ${meterTable({ table: "calls", meter: "calls", subject: "customer" }).up}`)
  const tables = await ledger.sql("select tablename from pg_publication_tables where tablename like 'usage%'")
  expect(tables.length).toBeGreaterThan(20)
  for (const { tablename } of tables) await ledger.sql(`delete from ${tablename} where false`)

  const { usage } = await ledger.start({ flushIntervalMs: 1 })
  await ledger.sql("insert into calls values ('a')")
  const asked = { meter: "calls", subject: "a", from: MARCH.from, to: "2100-01-01T00:00:00Z" }
  expect((await usage.aggregate(asked)).total).toBe(1)
  await usage.eraseSubject({ subject: "a" })
  expect((await usage.aggregate(asked)).total).toBe(0)
})

test("digests and hour hashes do not depend on bytea_output", async () => {
  const options = {
    billing: { currency: "usd", rates: [{ meter: "api", where: { odd: true }, unitAmount: 1 }] },
  }
  const { usage: hex } = await ledger.start(options)
  await hex.record(
    Array.from({ length: 200 }, (_, n) => ({
      meter: "api",
      subject: "a",
      quantity: n,
      occurredAt: new Date(Date.parse(MARCH.from) + n * 3_600_000),
      properties: { odd: n % 2 === 1 },
    })),
  )
  const asked = { meter: "api", subject: "a", ...MARCH }
  const { digest } = await hex.aggregate(asked)

  await ledger.sql(`alter database ${new URL(ledger.url).pathname.slice(1)} set bytea_output = 'escape'`)
  const { usage } = await ledger.start(options)
  expect((await usage.aggregate(asked)).digest).toBe(digest)
  const { result } = await usage.closePeriod({ subject: "a", startsAt: MARCH.from, endsAt: MARCH.to })
  expect(await verifyEvidence(await evidenceLines(usage, result.periodId))).toMatchObject({
    ok: true,
    eventCount: 200,
  })
})
