import { afterAll, beforeAll, beforeEach, expect, it } from "vitest"
import { UsageClient } from "../../src/client"
import { clearOfMidnight } from "../module/quota-support"
import { type App, createTestApp, type Host } from "../support/host"
import { ALL_TIME, usageUrl } from "../support/routes"

let app: App
let host: Host

beforeAll(async () => {
  app = await createTestApp({ sources: [`${__dirname}/fixtures/quota-middleware`] })
  const quotas = [
    { meter: "calls", limit: 3, per: "month" },
    { meter: "pages", limit: 10, per: "day" },
    { meter: "pages", limit: 12, per: "month" },
  ]
  host = await app.start({ options: { billing: { quotas } } })
})
afterAll(() => app?.close())
beforeEach(clearOfMidnight)

const call = (kind: string, customer?: string, body = {}, headers = {}) =>
  host.request("POST", `/paid/${kind}`, body, {
    "x-customer": customer,
    authorization: undefined,
    ...headers,
  })

const eventsOf = async (meter: string, subject: string) =>
  (await host.request("GET", usageUrl("/events", { meter, subject, ...ALL_TIME }))).body.events

function secondsLeftInMonth() {
  const now = new Date()
  return (Date.UTC(now.getUTCFullYear(), now.getUTCMonth() + 1) - now.getTime()) / 1000
}

it("counts down in the RateLimit headers, then answers 429 and bills nothing more", async () => {
  for (const used of [1, 2, 3]) {
    const { body, headers } = await call("calls", "cus_1")
    expect(body).toEqual({ served: true, used })
    expect(headers.get("ratelimit-limit")).toBe("3")
    expect(headers.get("ratelimit-remaining")).toBe(String(3 - used))
    expect(Number(headers.get("ratelimit-reset"))).toBeCloseTo(secondsLeftInMonth(), -2)
  }

  const refused = await call("calls", "cus_1")

  expect(refused).toMatchObject({ status: 429, body: { type: "limit_reached", limit: 3, remaining: 0 } })
  expect(Number(refused.headers.get("retry-after"))).toBeCloseTo(secondsLeftInMonth(), -2)
  expect(await eventsOf("calls", "cus_1")).toHaveLength(3)
})

it("describes every quota in the RateLimit and RateLimit-Policy headers", async () => {
  const { headers } = await call("pages", "cus_7", { pages: 4 })

  expect(headers.get("ratelimit-policy")).toMatch(/^"day";q=10;w=86400, "month";q=12;w=2\d{6}$/)
  const [, untilNextMonth] = /^"day";r=6;t=\d+, "month";r=8;t=(\d+)$/.exec(headers.get("ratelimit")!)!
  expect(Number(untilNextMonth)).toBeCloseTo(secondsLeftInMonth(), -2)
})

it("gives no free calls to a customer who repeats a key or races", async () => {
  const headers = { "idempotency-key": "same", "x-request-id": "same" }
  const answers = await Promise.all(
    Array.from({ length: 20 }, () => call("calls", "cus_2", { idempotencyKey: "same" }, headers)),
  )

  expect(answers.filter(({ status }) => status === 200)).toHaveLength(3)
  expect(answers.filter(({ status }) => status === 429)).toHaveLength(17)
})

it("takes the quantity, properties and key that the host derives", async () => {
  const job = { pages: 4, format: "pdf", job: "job_1" }
  expect((await call("pages", "cus_3", job)).body.used).toBe(4)
  expect((await call("pages", "cus_3", job)).body.used).toBe(4)
  expect((await call("pages", "cus_3", { ...job, pages: 5 })).status).toBe(409)

  expect(await eventsOf("pages", "cus_3")).toMatchObject([{ quantity: 4, properties: { format: "pdf" } }])
})

it("says to retry when the last quota in the way resets", async () => {
  await call("pages", "cus_4", { pages: 9 })
  const { status, headers } = await call("pages", "cus_4", { pages: 4 })

  expect(status).toBe(429)
  expect(Number(headers.get("retry-after"))).toBeCloseTo(secondsLeftInMonth(), -2)
})

it("meters without headers where there is no quota", async () => {
  const { status, headers } = await call("unlimited", "cus_5")

  expect([status, headers.get("ratelimit-limit")]).toEqual([200, null])
  expect(await eventsOf("pings", "cus_5")).toHaveLength(1)
})

it("serves nothing that it cannot meter", async () => {
  expect((await call("calls")).status).toBe(401)
  for (const pages of [-5, 0, 0.5, "3", undefined]) {
    const { status, body } = await call("pages", "cus_6", { pages })
    expect([status, body.message]).toEqual([400, expect.stringContaining("quantity")])
  }
})

it("answers 402 for lack of credit or at the spend limit, and serves again after a top-up", async () => {
  const admin = (path: string, body: object) => host.request("POST", `/admin/usage${path}`, body)
  const subject = "cus_prepaid"
  const terms = { currency: "usd", prepaid: true, spendLimit: 5, rates: [{ meter: "pings", unitAmount: 3 }] }
  await admin("/plans", { name: "prepaid", terms })
  await admin("/subscriptions", { subject, plan: "prepaid" })
  expect(await call("unlimited", subject)).toMatchObject({
    status: 402,
    body: { type: "insufficient_credit", available: 0 },
  })
  await admin("/credits", { subject, amount: 100, currency: "usd", idempotencyKey: "order" })
  expect((await call("unlimited", subject)).status).toBe(200)
  expect(await call("unlimited", subject)).toMatchObject({
    status: 402,
    body: { type: "spend_limit", remaining: 2 },
  })

  const client = new UsageClient({ url: host.url, apiKey: host.apiKey })
  const events = [{ meter: "pings", quantity: 1 }]
  expect((await client.checkQuota({ subject, events })).reason).toBe("spend_limit")
  expect(await client.getBalance({ subject })).toMatchObject({ available: 97 })
})
