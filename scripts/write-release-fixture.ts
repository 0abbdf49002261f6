// Writes what this version stores, for every later version to open: tsx scripts/write-release-fixture.ts 0.2.0
import {
  cpSync,
  createWriteStream,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  rmSync,
  writeFileSync,
} from "node:fs"
import { tmpdir } from "node:os"
import path from "node:path"
import { pipeline } from "node:stream/promises"
import type { TermsInput, UsageModuleService, UsagePluginOptions } from "../src/modules/usage"
import { meterTable } from "../src/modules/usage"
import { hashFiles } from "../integration-tests/harness/cache"
import { run } from "../integration-tests/harness/child"
import { migrateModule, MIGRATIONS, startModule } from "../integration-tests/harness/module"
import { ROOT } from "../integration-tests/harness/paths"
import { createDatabase, query, startPostgres } from "../integration-tests/harness/postgres"
import { ensurePostgresBin } from "../integration-tests/harness/postgres/binaries"

const options = {
  flushIntervalMs: 600_000,
  meters: {
    storage: { aggregation: "time_weighted" },
    seats: { aggregation: "max" },
    users: { aggregation: "unique", property: "user" },
  },
  billing: { closeDelayMs: 0 },
  plans: {
    pro: {
      currency: "usd",
      baseAmount: 2_900,
      rates: [
        { meter: "tokens", where: { model: "large" }, unitAmount: 3, perUnits: 10 },
        {
          meter: "tokens",
          model: "graduated",
          tiers: [
            { upTo: 100, unitAmount: 0 },
            { upTo: null, unitAmount: 1 },
          ],
        },
        { meter: "seats", unitAmount: 500 },
      ],
      quotas: [{ meter: "calls", limit: 10 }],
    },
  },
} satisfies UsagePluginOptions

const subject = "cus_żółw"
const prepayer = "cus_prepayer"
const march = { from: "2026-03-01T00:00:00.000Z", to: "2026-04-01T00:00:00.000Z" }
const NOW = "2026-04-02T00:00:00.000Z"

/** A second subject, whose plan is in the database and changes under it, and who has credits and a level. */
async function startPrepayer(usage: UsageModuleService): Promise<void> {
  const rates = [
    { meter: "tokens", where: { model: "small" }, unitAmount: 2 },
    { meter: "storage", unitAmount: 10 },
  ]
  const terms = {
    currency: "usd",
    baseAmount: 900,
    baseTiming: "advance",
    discountPercent: 10,
    included: { amount: 50 },
    rates,
  } satisfies TermsInput
  await usage.savePlan({ name: "saved", terms })
  await usage.subscribe({ subject: prepayer, plan: "saved" })
  await usage.savePlan({
    name: "saved",
    terms: { ...terms, rates: [...rates, { meter: "tokens", unitAmount: 5 }] },
    existing: "keep",
  })
  await usage.grantCredit({
    subject: prepayer,
    amount: 500,
    currency: "usd",
    paid: true,
    idempotencyKey: "bought",
  })
  await usage.setLimits({ subject: prepayer, spendLimit: 10_000 })
  await usage.record(
    ["tokens", "storage"].map((meter) => ({
      meter,
      subject: prepayer,
      quantity: 40,
      occurredAt: "2026-03-10T00:00:00Z",
    })),
  )
}

async function makeHistory(usage: UsageModuleService, url: string): Promise<void> {
  const stopClock = (instant: string): Promise<unknown> =>
    query(
      url,
      `create or replace function usage_now() returns bigint language sql as 'select ${Date.parse(instant)}::bigint'`,
    )
  await stopClock(march.from)
  for (const one of [subject, "cus_erased"]) await usage.subscribe({ subject: one, plan: "pro" })
  await startPrepayer(usage)
  const { keys } = await usage.record(
    Array.from({ length: 24 }, (_, n) => ({
      meter: ["tokens", "seats", "users"][n % 3],
      subject: n < 21 ? subject : "cus_erased",
      quantity: 7 * n + 1,
      occurredAt: new Date(Date.parse(march.from) + n * n * 61_001),
      source: n % 2 ? "gateway" : null,
      properties: { model: n % 2 ? "large" : "small", user: n % 4 },
      metadata: { n },
    })),
  )
  await usage.flush()
  await stopClock(NOW)
  await usage.runBilling()
  await usage.correct({ key: keys[3], quantity: 10 })
  await usage.correct({ key: keys[19] })
  await usage.runBilling()
  await usage.eraseSubject({ subject: "cus_erased" })
  await usage.consume({ meter: "calls", subject, quantity: 3, idempotencyKey: "call_1" })
  await usage.grant({ meter: "calls", subject, quantity: 5, idempotencyKey: "grant_1" })
  await usage.reserve({ meter: "calls", subject, quantity: 2 })
}

async function main(version: string): Promise<void> {
  const folder = path.join(ROOT, "integration-tests/releases", version)
  mkdirSync(folder)
  const postgres = await startPostgres()
  const database = await createDatabase(postgres.url)
  await migrateModule(database.url)
  const journalDir = mkdtempSync(path.join(tmpdir(), "usage-fixture-"))
  const { usage, stop } = await startModule(database.url, { ...options, journalDir })
  await makeHistory(usage, database.url)

  const { results } = await usage.listResults()
  const balances = { [prepayer]: await usage.getBalance({ subject: prepayer }) }
  const { plans } = await usage.listPlans()
  const snapshots = []
  for (const meter of ["tokens", "seats", "users"])
    snapshots.push(await usage.aggregate({ meter, subject, ...march }))
  const { periodId } = results.find((result) => result.subject === subject)!
  const withCredits = results.find((result) => result.subject === prepayer)!.periodId
  for (const [file, id] of [
    ["evidence.ndjson", periodId],
    ["evidence-credits.ndjson", withCredits],
  ])
    await pipeline(await usage.exportEvidence(id), createWriteStream(path.join(folder, file)))

  // Left unflushed: a row in the inbox of a metered table, and an event in the journal.
  const metered = meterTable({ table: "calls", meter: "calls", subject: "customer" })
  await query(database.url, `create table calls (customer text); ${metered.up}`)
  await query(database.url, "insert into calls values ($1)", [subject])
  const queued = {
    meter: "tokens",
    subject,
    quantity: 42,
    occurredAt: NOW,
    properties: { model: "large" },
    metadata: { queued: true },
  }
  await usage.record(queued)
  cpSync(journalDir, path.join(folder, "journal"), {
    recursive: true,
    filter: (file) => !file.endsWith(".gitignore"),
  })
  const dumpFile = path.join(folder, "database.sql")
  await run(path.join(await ensurePostgresBin(), "pg_dump"), [
    "--no-owner",
    "--no-privileges",
    "--inserts",
    "--file",
    dumpFile,
    database.url,
  ])

  const migrations = Object.fromEntries(
    readdirSync(MIGRATIONS).map((file) => [file, hashFiles(MIGRATIONS, [path.join(MIGRATIONS, file)])]),
  )
  const expected = { migrations, options, subject, results, snapshots, balances, plans, queued }
  writeFileSync(path.join(folder, "expected.json"), `${JSON.stringify(expected, null, 2)}\n`)
  await stop()
  rmSync(journalDir, { recursive: true })
  await database.drop()
  await postgres.close()
}

main(process.argv[2]).catch((error) => {
  console.error(error)
  process.exit(1)
})
