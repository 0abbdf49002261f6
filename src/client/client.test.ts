import { afterEach, beforeEach, expect, it, vi } from "vitest"
import { UsageClient } from "./index"

const event = { meter: "calls", subject: "a", quantity: 1 }

/** A client whose requests meet `fault` first, and otherwise succeed. */
function clientWith(options = {}, fault = () => undefined) {
  const requests = []
  const fetch = async (url, { body, signal }) => {
    const request = { url, body: body && JSON.parse(body), at: Date.now(), signal }
    requests.push(request)
    return (
      (await fault(request, requests.length)) ??
      Response.json({ statuses: request.body?.events?.map(() => "written") })
    )
  }
  return {
    requests,
    client: new UsageClient({ url: "http://127.0.0.1:9000/", apiKey: "sk_1", fetch, ...options }),
  }
}

const down = () => new Response("", { status: 503 })

async function failureOf(promise) {
  const failure = promise.then(
    () => expect.unreachable(),
    (error) => error,
  )
  await vi.advanceTimersByTimeAsync(1)
  return failure
}

beforeEach(() => void vi.useFakeTimers())
afterEach(() => void vi.useRealTimers())

it("sends a full batch at once and the rest on time, and leaves no timer", async () => {
  const { client, requests } = clientWith({ batchSize: 2 })
  await client.record([event, event, event])
  await vi.advanceTimersByTimeAsync(999)
  expect(requests.map(({ body }) => body.events.length)).toEqual([2])
  await vi.advanceTimersByTimeAsync(1)
  expect(requests.map(({ body }) => body.events.length)).toEqual([2, 1])
  expect(vi.getTimerCount()).toBe(0)
})

it("repeats the same identities and times after Retry-After and after a timeout", async () => {
  const { client, requests } = clientWith({ timeoutMs: 1000 }, ({ signal }, attempt) => {
    if (attempt === 1) return new Response("", { status: 429, headers: { "retry-after": "7" } })
    if (attempt === 2)
      return new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)))
  })
  const properties = { model: "large" }
  await client.record([
    { ...event, properties },
    { ...event, idempotency_key: "mine" },
  ])
  properties.model = "changed"
  await vi.runAllTimersAsync()
  expect(requests[1].at - requests[0].at).toBeGreaterThanOrEqual(7000)
  expect(requests[2].body).toEqual(requests[0].body)
  expect(requests[2].body.events).toEqual([
    {
      ...event,
      properties: { model: "large" },
      idempotencyKey: expect.any(String),
      occurredAt: expect.any(String),
    },
    { ...event, idempotencyKey: "mine", occurredAt: expect.any(String) },
  ])
})

it("keeps events through an outage, refuses those it has no room for, and catches up", async () => {
  let outage = true
  const onError = vi.fn()
  const { client, requests } = clientWith({ maxQueuedEvents: 2, retryForMs: 0, onError }, () =>
    outage ? down() : undefined,
  )
  await client.record([event, event])
  expect(await failureOf(client.record(event))).toMatchObject({ type: "unavailable", status: 503 })
  await vi.advanceTimersByTimeAsync(2500)
  expect(onError).toHaveBeenCalledTimes(2)
  outage = false
  await vi.runAllTimersAsync()
  expect(requests.at(-1).body).toEqual(requests[0].body)
})

it("delivers on close the events that still wait for room", async () => {
  const { client, requests } = clientWith({ maxQueuedEvents: 2 })
  const recorded = Array.from({ length: 9 }, () => client.record(event))
  await client.close()
  expect(requests.flatMap(({ body }) => body.events)).toHaveLength(9)
  await Promise.all(recorded)
  await expect(client.record(event)).rejects.toThrow("closed")
})

it.each([
  ["an outage", down],
  ["a web page", () => new Response("<html>")],
  ["another JSON answer", () => Response.json({})],
  ["a redirect", () => new Response("", { status: 308, headers: { location: "/elsewhere" } })],
  ["a proxy's 400", () => new Response("Bad Request", { status: 400 })],
])("hands back on close what %s left undelivered", async (_, fault) => {
  const { client } = clientWith({ retryForMs: 0 }, fault)
  await client.record(event)
  expect((await failureOf(client.close())).events).toMatchObject([
    { ...event, idempotencyKey: expect.any(String) },
  ])
  expect(vi.getTimerCount()).toBe(0)
})

it("hands back a repeated event once, since an import would count each line", async () => {
  const { client } = clientWith({ retryForMs: 0 }, down)
  const dated = { ...event, occurredAt: "2026-03-04T17:05:00Z" }
  await client.record([dated, dated, event, event])
  expect((await failureOf(client.close())).events).toMatchObject([dated, event, event])
})

it.each([
  { occurredAt: new Date(NaN) },
  { properties: { ratio: NaN } },
  { properties: { tags: new Set([1]) } },
])("refuses %j, which JSON would change", async (fields) => {
  await expect(clientWith().client.record({ ...event, ...fields })).rejects.toThrow("JSON cannot hold")
})

it("refuses a filter on an undefined value, which JSON would widen to every event", async () => {
  const selection = { meter: "calls", from: new Date(0), to: new Date(1), properties: { model: undefined } }
  await expect(clientWith().client.aggregate(selection)).rejects.toThrow("model: is undefined")
})

it.each(["checkQuota", "consume", "reserve"])("sends a subject's queued events before %s", async (method) => {
  const { client, requests } = clientWith()
  await client.record(event)
  await client[method]({ ...event, subject: "other" })
  expect(requests).toHaveLength(1)

  await client[method]({ ...event, subject: " a " })
  await client[method](event)
  expect(requests.map(({ url }) => url.includes("/events"))).toEqual([false, true, false, false])
})

it("decides as degraded while a subject's queued events cannot be sent", async () => {
  const options = { retryForMs: 0, onError: () => {} }
  const { client, requests } = clientWith(options, ({ url }) =>
    url.includes("/events") ? down() : Response.json({ allowed: true, degraded: false }),
  )
  await client.record(event)

  expect(await client.consume(event)).toEqual({ allowed: true, degraded: true })
  expect(await client.consume(event)).toEqual({ allowed: true, degraded: true })
  expect(requests.filter(({ url }) => url.includes("/events"))).toHaveLength(1)
})
