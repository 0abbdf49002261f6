import { once } from "node:events"
import http from "node:http"
import { afterAll, beforeAll, expect, it } from "vitest"
import { UsageClient } from "../../src/client"
import { verifyEvidence } from "../../src/core/evidence/verify"
import { createTestApp } from "../support/host"

const ALL = { from: new Date(0), to: "2100-01-01T00:00:00Z" }
const billing = {
  currency: "usd",
  closeDelayMs: 0,
  rates: [{ meter: "tokens", where: { model: "large" }, unitAmount: 2 }],
}
const capped = { currency: "usd", quotas: [{ meter: "jobs", limit: 10 }] }

let app, host, proxy, direct
let dropped = 0
const connect = (url, options = {}) => new UsageClient({ url, apiKey: host.apiKey, ...options })
const throughProxy = (options) => connect(`http://127.0.0.1:${proxy.address().port}`, options)

beforeAll(async () => {
  app = await createTestApp()
  host = await app.start({
    options: { billing, plans: { capped }, meters: { seats: { aggregation: "max" } } },
  })
  direct = connect(host.url)
  // Every third answer is lost after the server has acted on the request.
  let answers = 0
  proxy = http.createServer((request, response) => {
    const { method, headers } = request
    const forwarded = http.request(host.url + request.url, { method, headers }, (answer) => {
      if (++answers % 3 !== 0) return void answer.pipe(response.writeHead(answer.statusCode, answer.headers))
      dropped++
      answer.resume().on("end", () => response.destroy())
    })
    request.pipe(forwarded)
  })
  await once(proxy.listen(0, "127.0.0.1"), "listening")
})

afterAll(async () => {
  proxy?.close()
  await app?.close()
})

it("counts 100,000 events exactly once although a third of the answers are lost", async () => {
  const client = throughProxy({ maxQueuedEvents: 20_000, batchSize: 2_000 })
  for (let index = 0; index < 100_000; index++)
    await client.record({ meter: "calls", subject: `cus_${index % 10}`, quantity: 3 })
  await client.close()
  expect(dropped).toBeGreaterThanOrEqual(24)
  expect(await direct.aggregate({ meter: "calls", ...ALL })).toMatchObject({
    eventCount: 100_000,
    total: 300_000,
  })
})

it("reports what the server refuses, and delivers the rest of the batch", async () => {
  const refused = []
  const client = connect(host.url, { onRefused: ({ quantity }, reason) => refused.push([quantity, reason]) })
  const event = (quantity, idempotencyKey) => ({ meter: "mixed", subject: "a", quantity, idempotencyKey })
  await client.record([event(1, "first"), event(1.5), event(2), event(9, "first"), event(4)])
  await client.flush()
  expect(refused).toEqual([
    [1.5, expect.stringMatching(/^quantity: must be a whole number/)],
    [9, expect.stringContaining("another quantity")],
  ])
  expect((await direct.aggregate({ meter: "mixed", ...ALL })).total).toBe(7)
})

it("decides quotas once each although answers are lost", async () => {
  const client = throughProxy()
  const job = { meter: "jobs", subject: "quota" }
  // A period that starts now, since the calendar month could end meanwhile.
  await host.request("POST", "/admin/usage/subscriptions", { subject: "quota", plan: "capped" })
  for (let call = 0; call < 3; call++)
    expect((await client.consume({ ...job, quantity: 1 })).allowed).toBe(true)
  for (let call = 0; call < 3; call++) {
    const { reservationId } = await client.reserve({ ...job, quantity: 3 })
    await client.settle({ reservationId, events: [{ ...job, quantity: 2 }] })
    await client.getSubject("quota")
  }
  expect(await client.checkQuota({ ...job, quantity: 2 })).toMatchObject({
    allowed: false,
    used: 9,
    remaining: 1,
  })
  expect((await client.getSubject("quota")).subject).toBe("quota")
})

it("counts its own queue in a decision", async () => {
  const client = connect(host.url, { flushIntervalMs: 60_000 })
  const job = { meter: "jobs", subject: "queued", quantity: 1 }
  await host.request("POST", "/admin/usage/subscriptions", { subject: "queued", plan: "capped" })
  let served = 0
  for (; served < 20 && (await client.checkQuota(job)).allowed; served++) await client.record(job)
  await client.close()
  expect(served).toBe(10)
})

it("reads, and downloads evidence that verifies", async () => {
  const [subject, meter, occurredAt] = ["a&b=c +é", "tokens", new Date("2026-03-04T10:00:00Z")]
  const { keys } = await direct.send([
    {
      meter,
      subject,
      quantity: 5,
      occurredAt,
      source: "gäteway",
      properties: { model: "large", 10: 1e21, 9: "\u2028" },
    },
    { meter, subject, quantity: 7, occurredAt, properties: { model: 1 } },
    { meter: "seats", subject, quantity: 4, occurredAt },
  ])
  const selection = { meter, subject, ...ALL }
  expect((await direct.aggregate({ ...selection, properties: { model: 1 } })).total).toBe(7)
  const page = await direct.listEvents({ ...selection, limit: 1, cursor: null })
  const next = await direct.listEvents({ ...selection, cursor: page.nextCursor })
  expect([...page.events, ...next.events].map(({ key }) => key)).toEqual(keys.slice(0, 2).sort())
  expect((await direct.breakdown({ ...selection, groupBy: ["subject", "model"] })).rows).toHaveLength(2)
  await expect(direct.aggregate({ ...selection, subject: null })).rejects.toMatchObject({
    type: "invalid_data",
    status: 400,
  })

  const period = { subject, startsAt: "2026-03-01T00:00:00Z", endsAt: "2026-04-01T00:00:00Z" }
  const { result } = (await host.request("POST", "/admin/usage/periods/close", period)).body
  const file = await new Response(await direct.exportEvidence(result.periodId)).text()
  expect(await verifyEvidence(file.split("\n"))).toMatchObject({
    problems: [],
    results: [{ total: 10, digest: result.digest }],
  })
})

it("says when the key is wrong", async () => {
  await expect(connect(host.url, { apiKey: "sk_wrong" }).getSubject("a")).rejects.toMatchObject({
    type: "unauthorized",
  })
})
