import { cpSync, mkdtempSync, readdirSync, readFileSync, renameSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import path from "node:path"
import { afterAll, beforeAll, describe, expect, inject, test } from "vitest"
import { hashFiles } from "../harness/cache"
import { migrateModule, MIGRATIONS, startModule } from "../harness/module"
import type { RunningModule } from "../harness/module"
import { createDatabase, query } from "../harness/postgres"
import { verifyEvidence } from "../../src/core/evidence/verify"

const RELEASES = path.resolve(__dirname, "../releases")

describe.each(readdirSync(RELEASES))("what release %s stored", (version) => {
  const read = (file) => readFileSync(path.join(RELEASES, version, file), "utf8")
  const {
    migrations,
    options,
    subject,
    results,
    snapshots,
    balances = {},
    plans = [],
    queued,
  } = JSON.parse(read("expected.json"))
  const journalDir = mkdtempSync(path.join(tmpdir(), "usage-release-"))
  let database
  let module: RunningModule

  beforeAll(async () => {
    database = await createDatabase(inject("postgresUrl"))
    // Without the lines that only psql understands.
    await query(database.url, read("database.sql").replace(/^\\(un)?restrict .*$/gm, ""))
    await migrateModule(database.url, "up", Object.keys(migrations))
    cpSync(path.join(RELEASES, version, "journal"), journalDir, { recursive: true })
    module = await startModule(database.url, { ...options, journalDir })
  })
  afterAll(async () => {
    await module.stop()
    await database.drop()
    rmSync(journalDir, { recursive: true })
  })

  test("came from migrations that have not changed since", () => {
    for (const [file, hash] of Object.entries(migrations)) {
      expect(hashFiles(MIGRATIONS, [path.join(MIGRATIONS, file)]), file).toBe(hash)
    }
  })

  test("gives the same snapshots and results, and its periods verify", async () => {
    for (const { meter, from, to, digest } of snapshots) {
      expect((await module.usage.aggregate({ meter, subject, from, to })).digest).toBe(digest)
    }
    expect((await module.usage.listResults()).results).toEqual(results)
    const { periodId } = results.find((result) => result.subject === subject)
    expect(await module.usage.verifyPeriod(periodId)).toMatchObject({
      intact: true,
      settled: true,
      outstanding: 0,
    })
    expect((await module.usage.checkRollups()).wrongHours).toBe(0)
  })

  const evidenceFiles = readdirSync(path.join(RELEASES, version)).filter((file) => file.endsWith(".ndjson"))
  test.each(evidenceFiles)("has %s, which still verifies", async (file) => {
    expect(await verifyEvidence(read(file).trimEnd().split("\n"))).toMatchObject({ ok: true, problems: [] })
  })

  // The first release had neither.
  test.runIf(plans.length > 0)("gives the same plans and balances", async () => {
    expect((await module.usage.listPlans()).plans).toEqual(plans)
    for (const [subject, balance] of Object.entries(balances))
      expect(await module.usage.getBalance({ subject })).toEqual(balance)
  })

  test("keeps its counters, keys, metered table and erasures", async () => {
    const { usage } = module
    await query(database.url, "insert into calls values ($1)", [subject])
    const repeat = await usage.consume({ meter: "calls", subject, quantity: 3, idempotencyKey: "call_1" })
    expect(repeat).toMatchObject({ duplicate: true, used: 5, limit: 15, remaining: 8 })
    const erased = { meter: "tokens", subject: "cus_erased", quantity: 1, occurredAt: snapshots[0].from }
    expect((await usage.record(erased, { wait: true })).written).toBe(0)
  })

  test("has a journal that replays, once it is renamed for the database's new name", async () => {
    const [{ file, reason }] = (await module.usage.getStatus()).journal.kept
    renameSync(
      path.join(journalDir, file),
      path.join(journalDir, /[0-9a-f]{16}/.exec(reason)![0] + file.slice(16)),
    )
    await module.usage.runBilling()
    const window = { from: queued.occurredAt, to: "2100-01-01T00:00:00Z" }
    expect((await module.usage.listEvents({ meter: queued.meter, subject, ...window })).events).toMatchObject(
      [queued],
    )
  })
})
