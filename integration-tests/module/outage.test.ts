import { setTimeout as sleep } from "node:timers/promises"
import { afterAll, beforeAll, expect, it } from "vitest"
import { type Cluster, startPrivateCluster } from "../harness/postgres"
import { journalFiles } from "../support/journal"
import { eventsOf, holdLock, rowsOf, startBehindProxy } from "../support/outage"
import { SLOW } from "../support/slow"
import { until } from "../support/until"
import { createLedger, type Ledger } from "./harness"

let cluster: Cluster
let ledger: Ledger
beforeAll(async () => {
  cluster = await startPrivateCluster()
  ledger = await createLedger(cluster.url)
})
afterAll(async () => {
  await ledger.close()
  await cluster.close()
})

const arrives = (subject: string, rows: number) =>
  until(`${subject} has ${rows} rows`, async () => (await rowsOf(ledger.url, subject)) === rows)

it.each(["refuse", "silence"] as const)(
  "holds one buffer, refuses the rest and delivers what it accepted, through a %s",
  async (fault) => {
    const { usage, proxy } = await startBehindProxy(ledger.url, { maxBufferedEvents: 100, batchSize: 50 })
    proxy[fault]()
    const calls = await Promise.allSettled(eventsOf(fault, 5_000).map((event) => usage.record(event)))
    const refusals = calls.flatMap((call) => (call.status === "rejected" ? call.reason : []))
    expect(refusals).toHaveLength(4_900)
    expect(new Set(refusals.map(({ type }) => type))).toEqual(new Set(["unavailable"]))

    // Once the outage is known, nobody waits at all.
    const late = expect(usage.record(eventsOf(fault, 1))).rejects.toThrow("These events were not accepted")
    expect((await usage.getStatus()).buffer).toMatchObject({ events: 100, waitingForRoom: 0 })
    await late

    proxy.restore()
    await until("it is healthy", async () => (await usage.getStatus()).healthy)
    await arrives(fault, 100)
  },
)

it("counts once when the answer to a commit is lost", async () => {
  const { usage, proxy } = await startBehindProxy(ledger.url)
  await usage.record(eventsOf("lost answer", 10))
  void proxy.dropAnswerTo("usage_append")
  await expect(usage.flush()).rejects.toMatchObject({ type: "unavailable" })
  await arrives("lost answer", 10)

  await usage.flush()
  expect(await rowsOf(ledger.url, "lost answer")).toBe(10)
  expect((await usage.getStatus()).counts).toMatchObject({ written: 0, duplicates: 10 })
})

it("leaves a connection that went silent for one that works", async () => {
  const { usage, proxy } = await startBehindProxy(ledger.url, { batchSize: 10 })
  proxy.silenceOpenConnections()
  await usage.record(eventsOf("failover", 10))
  await arrives("failover", 10)
  expect((await usage.getStatus()).lastError?.message).toContain("a connection went silent")
})

it("does not take a wait for a lock for an outage", async () => {
  const { usage } = await startBehindProxy(ledger.url)
  const release = await holdLock(ledger.url, "lock usage_log")
  const call = usage.record(eventsOf("busy", 1), { wait: true })
  await sleep(3_000)
  await release()
  expect(await call).toMatchObject({ written: 1 })
})

it.each(["fast", "immediate"] as const)("records through a restart (%s)", async (mode) => {
  const { usage } = await ledger.start({ batchSize: 20 })
  let restarted = false
  let accepted = 0
  void cluster.restart(mode).then(() => (restarted = true))
  while (!restarted) {
    accepted += (await usage.record(eventsOf(mode, 5))).accepted
    await sleep(20)
  }
  await arrives(mode, accepted)
})

it("tries another connection for the last flush", async () => {
  const { usage, proxy } = await startBehindProxy(ledger.url)
  await usage.record(eventsOf("last flush", 3))
  proxy.silenceOpenConnections()
  await usage.__hooks.onApplicationShutdown()
  expect(await rowsOf(ledger.url, "last flush")).toBe(3)
  expect(journalFiles(usage.options.journalDir)).toEqual([])
})

it.runIf(SLOW)("delivers everything after 30 s without a database", async () => {
  const { usage, warnings } = await ledger.start()
  await cluster.stop()
  const calls = []
  for (const deadline = Date.now() + 30_000; Date.now() < deadline; await sleep(50))
    calls.push(usage.record(eventsOf("30 s", 100)))
  expect((await usage.getStatus()).buffer).toMatchObject({ events: 10_000, waitingForRoom: 0 })
  await cluster.start()

  expect((await Promise.allSettled(calls)).filter(({ status }) => status === "fulfilled")).toHaveLength(100)
  await arrives("30 s", 10_000)
  expect(warnings.length).toBeLessThan(15)
})

it.runIf(SLOW)("leaves no server process waiting for a lock that it gave up on", async () => {
  const { usage } = await ledger.start()
  const release = await holdLock(ledger.url, "lock usage_log")
  await expect(usage.record(eventsOf("locked", 1), { wait: true })).rejects.toMatchObject({
    type: "unavailable",
  })
  expect(await ledger.sql("select pid from pg_stat_activity where wait_event_type = 'Lock'")).toEqual([])
  await release()
})
