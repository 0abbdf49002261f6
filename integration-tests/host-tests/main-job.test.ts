import { exec } from "node:child_process"
import { promisify } from "node:util"
import { afterAll, beforeAll, describe, expect, it } from "vitest"
import { query } from "../harness/postgres"
import { type App, createTestApp, type Host } from "../support/host"
import { ALL_TIME, usageUrl } from "../support/routes"

const options = {
  // Only a read or a job flushes within a test's time.
  flushIntervalMs: 3_600_000,
  billing: { currency: "usd", closeDelayMs: 0, rates: [{ meter: "sms", unitAmount: 4 }] },
  plans: { daily: { currency: "usd", baseAmount: 100 } },
}
const EVERY_SECOND = "* * * * * *"

let app: App
let host: Host

beforeAll(async () => {
  app = await createTestApp({ sources: [`${__dirname}/fixtures/main-job`] })
  // Billing flushes too, and would hide a flush job that does nothing.
  host = await app.start({
    options,
    env: { USAGE_FLUSH_CRON: EVERY_SECOND, USAGE_BILLING_CRON: "0 * * * *" },
  })
})
afterAll(() => app?.close())

const totalOf = async (meter: string, subject: string) =>
  (await host.request("GET", usageUrl("/aggregate", { meter, subject, ...ALL_TIME }))).body.total

const runWorkflow = async (name: string, input?: unknown) =>
  (await host.request("POST", "/test/workflow", { name, input })).body

it("records with the documented curl line", async () => {
  const line = `curl -X POST $URL/admin/usage/events -H "x-medusa-access-token: $KEY" -H "content-type: application/json" -d '{"events":[{"meter":"sms","subject":"cus_01","quantity":1}]}'`
  const { stdout } = await promisify(exec)(line, {
    env: { PATH: process.env.PATH, URL: host.url, KEY: host.apiKey },
  })

  expect(JSON.parse(stdout)).toMatchObject({ accepted: 1, retrySafe: false })
  expect(await totalOf("sms", "cus_01")).toBe(1)
})

describe("workflows", () => {
  it("counts an event once when a subscriber gets it twice", async () => {
    for (const [delivery, id] of ["order_1", "order_1", "order_2"].entries()) {
      await host.request("POST", "/test/orders", { id, customer: "cus_02", delivery })
      await host.waitForLog(`metered delivery ${delivery} as uev_`)
    }
    expect(await totalOf("orders", "cus_02")).toBe(2)
  })

  it("takes an idempotency key for the whole call", async () => {
    const event = { meter: "sms", subject: "cus_03", quantity: 5 }
    const first = await runWorkflow("recordUsageWorkflow", {
      events: [event, event],
      idempotencyKey: "job_1",
    })
    const again = await runWorkflow("recordUsageWorkflow", {
      events: [event, event],
      idempotency_key: "job_1",
    })

    expect(first.result.retrySafe).toBe(true)
    expect(again.result.keys).toEqual(first.result.keys)
    expect(await totalOf("sms", "cus_03")).toBe(10)
  })

  it("refuses a misspelt input, and records none of it", async () => {
    const events = [{ meter: "sms", subject: "cus_04", quantity: 1 }]
    const { error } = await runWorkflow("recordUsageWorkflow", { events, idempotencyId: "job_2" })

    expect(error).toMatchObject({ type: "invalid_data", message: expect.stringContaining("idempotencyId") })
    expect(await totalOf("sms", "cus_04")).toBe(0)
  })

  it("does not date an event now when its Date was invalid", async () => {
    const { body } = await host.request("POST", "/test/dated", { date: "yesterday" })
    expect(body.error).toContain("events[0].occurredAt")

    await host.request("POST", "/test/dated", { date: "2026-03-09T10:00:00Z" })
    expect(await totalOf("sms", "cus_dated")).toBe(1)
  })

  it("closes a period once", async () => {
    const period = { subject: "cus_05", startsAt: "2026-03-01T00:00:00Z", endsAt: "2026-04-01T00:00:00Z" }
    const events = [{ meter: "sms", subject: "cus_05", quantity: 25, occurredAt: "2026-03-09T10:00:00Z" }]
    await runWorkflow("recordUsageWorkflow", { events })

    const first = await runWorkflow("closeBillingPeriodWorkflow", period)
    const again = await runWorkflow("closeBillingPeriodWorkflow", period)

    expect(first.result).toMatchObject({ alreadyClosed: false, result: { total: 100 } })
    expect(again.result).toEqual({ alreadyClosed: true, result: first.result.result })
  })

  it("consumes, reserves and settles", async () => {
    const use = { meter: "tokens", subject: "cus_06", quantity: 7 }
    await runWorkflow("consumeQuotaWorkflow", { ...use, idempotencyKey: "call_1" })
    const { result } = await runWorkflow("reserveQuotaWorkflow", use)
    await runWorkflow("settleQuotaWorkflow", { reservationId: result.reservationId, events: [use] })

    expect(await totalOf("tokens", "cus_06")).toBe(14)
  })
})

describe("jobs", () => {
  it("usage-flush writes what is queued", async () => {
    const written = async () => (await host.request("GET", "/admin/usage")).body.counts.written
    await host.request("POST", "/admin/usage/flush")
    const before = await written()

    await host.request("POST", "/admin/usage/events", { meter: "sms", subject: "cus_07", quantity: 1 })

    await expect.poll(written, { timeout: 20_000 }).toBe(before + 1)
  })

  it("usage-billing closes the periods that are due", async () => {
    const [{ anchor }] = await query(app.databaseUrl, "select now() - interval '60 hours' as anchor")
    await host.request("POST", "/admin/usage/subscriptions", {
      subject: "cus_08",
      plan: "daily",
      interval: "day",
      anchor,
    })
    await app.start({ options, workerMode: "worker", env: { USAGE_BILLING_CRON: EVERY_SECOND } })
    const totals = async () => {
      const { body } = await host.request("GET", usageUrl("/results", { subject: "cus_08" }))
      return body.results.map((result: { total: number }) => result.total)
    }

    await expect.poll(totals, { timeout: 20_000 }).toEqual([100, 100])
  })
})
