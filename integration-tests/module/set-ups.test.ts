import { setTimeout as sleep } from "node:timers/promises"
import { Client } from "pg"
import { describe, expect, inject, it, onTestFinished } from "vitest"
import { migrateModule, startModule } from "../harness/module"
import { createDatabase, query } from "../harness/postgres"
import { eventsOf } from "../support/outage"
import { PGBOUNCER, startPgBouncer } from "../support/pgbouncer"
import { createLedger } from "./harness"

const billing = { currency: "usd", quotas: [{ meter: "calls", limit: 1 }] }
const call = { meter: "calls", subject: "acme", quantity: 1 }
const window = { meter: "calls", from: "2020-01-01T00:00:00Z", to: "2100-01-01T00:00:00Z" }

describe.runIf(PGBOUNCER || process.env.CI)("behind PgBouncer", () => {
  it("waits, and keeps to the quota, while the shop's queries take all of the pooler's servers", async () => {
    const ledger = await createLedger()
    const pooler = await startPgBouncer(ledger.url, 3)
    const { usage, stop } = await startModule(pooler.url, { billing })
    const shop = [1, 2, 3].map(() => new Client(pooler.url))
    onTestFinished(async () => {
      await Promise.all([stop(), ...shop.map((client) => client.end())])
      await pooler.close()
      await ledger.close()
    })
    await usage.record(call, { wait: true })

    for (const client of shop) await client.connect().then(() => client.query("begin"))
    const answers = Promise.all([usage.consume(call), usage.record(eventsOf("other", 1), { wait: true })])
    answers.catch(() => {})
    // Longer than the watchdog takes to suspect an outage and to give up on its probe.
    await sleep(4_000)
    for (const client of shop) await client.query("commit")
    expect(await answers).toMatchObject([{ allowed: false, degraded: false }, { written: 1 }])
  })

  it("finds its tables in the host's schema, on a server that was never told of it", async () => {
    const database = await createDatabase(inject("postgresUrl"))
    await query(database.url, 'create schema "My shop"')
    await migrateModule(`${database.url}?options=${encodeURIComponent('-c search_path="My\\ shop"')}`)
    const pooler = await startPgBouncer(database.url, 1)
    const { usage, stop } = await startModule(pooler.url, { billing }, undefined, "My shop")
    onTestFinished(async () => {
      await stop()
      await pooler.close()
      await database.drop()
    })
    const resetServer = () => query(pooler.url, "reset search_path")

    await resetServer()
    expect(await usage.consume(call)).toMatchObject({ allowed: true, degraded: false })
    await resetServer()
    await usage.record(call, { wait: true })
    await resetServer()
    expect((await usage.aggregate(window)).total).toBe(2)
  })
})

it.each(["LATIN1", "SQL_ASCII"])("refuses a database in %s by name", async (encoding) => {
  const serverUrl = inject("postgresUrl")
  const name = `medusa_usage_scratch_${encoding.toLowerCase()}_${process.pid}`
  await query(
    serverUrl,
    `create database ${name} template template0 encoding '${encoding}' locale_provider libc locale 'C'`,
  )
  onTestFinished(async () => void (await query(serverUrl, `drop database ${name} with (force)`)))
  await expect(startModule(new URL(name, serverUrl).href)).rejects.toThrow(
    `the database "${name}" has the encoding ${encoding}, and digests need UTF8`,
  )
})
