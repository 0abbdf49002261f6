import { setTimeout as sleep } from "node:timers/promises"
import { afterAll, beforeAll, describe, expect, it } from "vitest"
import { type App, createTestApp, type Host } from "../support/host"
import { eventsOf, holdLock, rowsOf } from "../support/outage"
import { PGBOUNCER, type Pooler, startPgBouncer } from "../support/pgbouncer"

describe.runIf(PGBOUNCER || process.env.CI)("behind PgBouncer in transaction mode", () => {
  let app: App
  let pooler: Pooler
  let host: Host
  beforeAll(async () => {
    app = await createTestApp()
    pooler = await startPgBouncer(app.databaseUrl)
    const quotas = [{ meter: "credits", limit: 25 }]
    const billing = { currency: "usd", rates: [{ meter: "calls", unitAmount: 2 }], quotas }
    host = await app.start({ databaseUrl: pooler.url, options: { billing, flushIntervalMs: 60_000 } })
  })
  afterAll(async () => {
    await app.close()
    await pooler.close()
  })
  const post = (route: string, body: unknown) => host.request("POST", `/admin/usage/${route}`, body)
  const times = <Result>(count: number, call: (index: number) => Promise<Result>) =>
    Promise.all(Array.from({ length: count }, (_, index) => call(index)))

  it("counts racing retries once, and bills them", async () => {
    const event = { meter: "calls", subject: "acme", quantity: 3, occurredAt: "2025-01-15T00:00:00Z" }
    await times(60, (index) =>
      post(`events?wait=${index < 30}`, { ...event, idempotencyKey: `call-${index % 20}` }),
    )
    const period = { subject: "acme", startsAt: "2025-01-01T00:00:00Z", endsAt: "2025-02-01T00:00:00Z" }
    const { result } = (await post("periods/close", period)).body
    expect(result.total).toBe(20 * 3 * 2)
    const verified = await host.request("GET", `/admin/usage/periods/${result.periodId}/verify`)
    expect(verified.body.matches).toBe(true)
  })

  it("does not oversell a quota", async () => {
    const answers = await times(60, () => post("consume", { meter: "credits", subject: "acme", quantity: 1 }))
    expect(answers.filter(({ body }) => body.allowed)).toHaveLength(25)
  })

  it("does not take a slow statement, whose server it cannot see, for a dead connection", async () => {
    const release = await holdLock(app.databaseUrl, "lock usage_log")
    const call = post("events?wait=true", eventsOf("slow", 1)[0])
    await sleep(3_000)
    await release()
    expect((await call).body).toMatchObject({ written: 1 })
  })

  it("flushes at the stop", async () => {
    await post("events", { events: eventsOf("stop", 10) })
    await host.stop()
    expect(await rowsOf(app.databaseUrl, "stop")).toBe(10)
  })
})
