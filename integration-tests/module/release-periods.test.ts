import { readFileSync } from "node:fs"
import path from "node:path"
import { afterAll, beforeAll, expect, inject, it } from "vitest"
import { verifyEvidence } from "../../src/core/evidence/verify"
import { migrateModule, startModule } from "../harness/module"
import type { RunningModule } from "../harness/module"
import { createDatabase, query } from "../harness/postgres"
import { evidenceLines, periodsOf, use } from "./billing-support"
import { on } from "./plan-life-support"

const read = (file: string) => readFileSync(path.resolve(__dirname, "../releases/0.1.0", file), "utf8")
const { migrations, options, subject } = JSON.parse(read("expected.json"))
let database: Awaited<ReturnType<typeof createDatabase>>
let module: RunningModule

beforeAll(async () => {
  database = await createDatabase(inject("postgresUrl"))
  await query(database.url, read("database.sql").replace(/^\\(un)?restrict .*$/gm, ""))
  // This row would get a random key on its way into the log, and so change the digests from run to run.
  await query(database.url, "delete from usage_inbox")
  await migrateModule(database.url, "up", Object.keys(migrations))
  module = await startModule(database.url, options)
})
afterAll(async () => {
  await module.stop()
  await database.drop()
})

const setClock = (day: string) =>
  query(
    database.url,
    `create or replace function usage_now() returns bigint language sql as 'select ${Date.parse(on(day))}::bigint'`,
  )

it("cuts short, closes and adjusts the periods of release 0.1.0 as that release does, to the digest", async () => {
  const { usage } = module
  const tokens = (quantity: number, day: string, model: string) =>
    use(usage, subject, quantity, on(day), { meter: "tokens", properties: { model } })
  await setClock("04-16")
  await tokens(19, "04-10", "large")
  await tokens(60, "04-10", "small")
  await use(usage, subject, 4, on("04-10"), { meter: "seats" })
  const upgrade = { subject, plan: "pro", overrides: { baseAmount: 9_000 }, effective: "now" } as const
  await expect(usage.subscribe({ ...upgrade, prorate: true })).rejects.toThrow("opened by release 0.1.0")
  await usage.subscribe(upgrade)
  await usage.runBilling()
  await tokens(7, "04-11", "large")
  await tokens(7, "03-11", "large")
  await tokens(70, "04-20", "small")
  await setClock("05-01")
  await usage.runBilling()

  const [march, april, next] = await Promise.all(
    (await periodsOf(usage, subject)).map(({ id }) => usage.getPeriod(id)),
  )
  // Release 0.1.0 wrote these digests for the same calls on the same database.
  expect([march.results.at(-1)!, ...april.results].map(({ total, digest }) => [total, digest])).toEqual([
    [2, "uper_1d8cd4bcc067e7156915b30fae58d6bdc475482e797e5bfe42d72c6bd3786911"],
    [4905, "uper_d274540b99b7cf2cca3f296dc8f7fd62d352b1d41612597831dedf68027a664a"],
    [2, "uper_b3615dcaf2a62a2bdd3a6046bc254ebb15f9e54677a36c61a57a53b7a5334c0c"],
  ])

  // The new rules begin with the next period, in which the 60 tokens from before go on counting.
  expect(next.results).toMatchObject([{ version: 2, total: 4_500 + 30 }])
  for (const { id } of [march, april, next]) {
    expect(await usage.verifyPeriod(id)).toMatchObject({ intact: true, settled: true, outstanding: 0 })
    expect((await verifyEvidence(await evidenceLines(usage, id))).problems).toEqual([])
  }
})
