import { setTimeout as sleep } from "node:timers/promises"
import { expect, it } from "vitest"
import { eventsOf, holdLock, rowsOf } from "../support/outage"
import { until } from "../support/until"
import { useLedger } from "./harness"

const ledger = useLedger({ billing: { quotas: [{ meter: "calls", limit: 1_000_000 }] } })
const window = { meter: "calls", from: "2020-01-01T00:00:00Z", to: "2100-01-01T00:00:00Z" }

it("leaves the shop half of the pool while every kind of call is stuck", async () => {
  const { usage, knex } = ledger
  const { pool } = knex.client
  const release = await holdLock(
    ledger.url,
    "lock usage_log, usage_hour, usage_subject, usage_problem, usage_inbox",
  )
  const many = (call: (subject: string) => Promise<unknown>) =>
    Array.from({ length: 30 }, (_, index) => call(`customer-${index}`))
  const calls = [
    ...many((subject) => usage.aggregate({ ...window, subject })),
    ...many((subject) => usage.listEvents({ ...window, subject })),
    ...many((subject) => usage.consume({ meter: "calls", subject, quantity: 1 })),
  ]
  // These go first, or they would wait for the flush and not for a connection.
  await until("they are stuck", () => pool.numUsed() >= 3)
  calls.push(
    ...many((subject) => usage.record(eventsOf(subject, 1), { wait: true })),
    ...many((subject) => usage.clearHistory({ subject })),
    ...many(() => usage.getStatus()),
  )
  await until("metering has its share", () => pool.numUsed() === pool.max / 2)
  await sleep(300)
  expect(pool.numUsed() + pool.numPendingAcquires()).toBe(pool.max / 2)

  const shop = await Promise.all(Array.from({ length: pool.max / 2 }, () => knex.transaction()))
  await Promise.all(shop.map((transaction) => transaction.commit()))
  await release()
  await Promise.all(calls)
  expect(await rowsOf(ledger.url, "customer-0")).toBe(2)
})

it("flushes while reads fill their lane", async () => {
  const release = await holdLock(ledger.url, "lock usage_problem")
  const reads = Array.from({ length: 20 }, () => ledger.usage.listProblems())
  expect(await ledger.usage.record(eventsOf("beside reads", 1), { wait: true })).toMatchObject({ written: 1 })
  await release()
  await Promise.all(reads)
})

it("waits, and reports no outage, while the shop holds the whole pool", async () => {
  const { usage, knex } = ledger
  const shop = await Promise.all(Array.from({ length: knex.client.pool.max }, () => knex.transaction()))
  const call = usage.record(eventsOf("behind the shop", 1), { wait: true })
  await sleep(1_500)
  await Promise.all(shop.map((transaction) => transaction.commit()))
  expect(await call).toMatchObject({ written: 1 })
})
