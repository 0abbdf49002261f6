import fs from "node:fs"
import { afterAll, beforeAll, describe, expect, it } from "vitest"
import { z } from "zod"
import { buildOpenApi } from "../../scripts/openapi/document"
import { type App, createTestApp, type Host } from "../support/host"
import { ALL_TIME, findRoutes, usageUrl } from "../support/routes"
import { until } from "../support/until"

let app: App
let host: Host
let openApi: Awaited<ReturnType<typeof buildOpenApi>>

const terms = {
  currency: "usd",
  rates: [{ meter: "sms", unitAmount: 4 }],
  quotas: [{ meter: "calls", limit: 10 }],
}

beforeAll(async () => {
  app = await createTestApp({ sources: [`${__dirname}/fixtures/http`] })
  const options = { billing: { ...terms, closeDelayMs: 0 }, plans: { pro: terms } }
  ;[host, openApi] = await Promise.all([app.start({ options }), buildOpenApi()])
})
afterAll(() => app?.close())

it("has an OpenAPI entry for every route in the file tree", () => {
  const documented = Object.entries(openApi.paths).flatMap(([url, methods]) =>
    Object.keys(methods).map((method) => `${method.toUpperCase()} ${url}`),
  )
  expect(documented.sort()).toEqual(findRoutes())
})

it("serves every route, with the answers that the OpenAPI document promises", async () => {
  const walked = new Set<string>()
  async function call(route: string, { id, ...fields }: Record<string, unknown> = {}) {
    const [method, tail] = route.split(" ")
    const template = `/admin/usage${tail}`.replace(/\/$/, "")
    const url = tail.replace("{id}", String(id))
    const { status, body } = await (method === "GET"
      ? host.request(method, usageUrl(url, fields as Record<string, string>))
      : host.request(method, usageUrl(url), fields))

    const { responses } = JSON.parse(JSON.stringify(openApi.paths[template][method.toLowerCase()]))
    expect(responses, `${route}: ${JSON.stringify(body)}`).toHaveProperty(String(status))
    const [{ schema }] = Object.values<{ schema: object }>(responses[status].content)
    const whole = JSON.stringify({ ...schema, $defs: openApi.components.schemas })
    z.fromJSONSchema(JSON.parse(whole.replaceAll("#/components/schemas/", "#/$defs/"))).parse(body)
    walked.add(`${method} ${template}`)
    return body
  }

  // Opaque text that no path could carry.
  const subject = "org/7 ?&=+%#é"
  const march = { from: "2026-03-01T00:00:00Z", to: "2026-04-01T00:00:00Z" }
  const period = { subject, startsAt: march.from, endsAt: march.to }
  const sms = { meter: "sms", subject }
  const event = { ...sms, quantity: 10, occurredAt: "2026-03-02T00:00:00Z", metadata: { to: "+1555" } }

  const { keys } = await call("POST /events", { events: [event] })
  await call("POST /flush")
  expect(await call("GET /")).toMatchObject({ sink: "postgres", buffer: { events: 0 } })
  expect((await call("GET /events", { ...sms, ...march })).events).toMatchObject([{ key: keys[0], subject }])
  expect((await call("GET /aggregate", { ...sms, ...march })).total).toBe(10)
  expect((await call("GET /breakdown", { ...sms, ...march })).rows).toMatchObject([{ total: 10 }])
  expect((await call("GET /uncovered", { subject, ...march })).usage).toMatchObject([{ total: 10 }])
  expect((await call("GET /problems", { kind: "conflict" })).problems).toEqual([])
  expect((await call("POST /rollups/check", { subject })).wrongHours).toBe(0)

  const { id } = await call("POST /periods", period)
  expect((await call("GET /periods", { subject, status: "open" })).periods).toMatchObject([{ id }])
  expect(await call("GET /periods/{id}/result", { id })).toEqual({ result: null })
  expect((await call("GET /periods/{id}/preview", { id })).total).toBe(40)
  const { result } = await call("POST /periods/{id}/close", { id })
  expect(await call("POST /periods/close", period)).toEqual({ alreadyClosed: true, result })
  expect(await call("GET /periods/{id}/result", { id })).toEqual({ result })
  expect((await call("GET /periods/{id}/verify", { id })).matches).toBe(true)
  expect(await call("POST /periods/{id}/adjust", { id })).toEqual({ result: null })
  expect((await call("POST /corrections", { key: keys[0], quantity: 3 })).remaining).toBe(7)
  expect((await call("POST /periods/{id}/adjust", { id })).result.total).toBe(-12)
  expect((await call("GET /periods/{id}", { id })).total).toBe(28)
  const evidence = (await call("GET /periods/{id}/evidence", { id })).trim().split("\n")
  expect(JSON.parse(evidence.at(-1))).toEqual({ type: "end", results: 2, events: 2 })

  await call("POST /results/{id}/invoiced", { id: result.id, invoice_id: "inv_1" })
  expect((await call("GET /results/{id}", { id: result.id })).invoiceId).toBe("inv_1")
  expect((await call("GET /results", { subject, invoiced: "false" })).results).toMatchObject([
    { revision: 1 },
  ])

  const calls = { meter: "calls", subject }
  expect((await call("POST /subscriptions", { subject, plan: "pro" })).plan).toBe("pro")
  expect(await call("POST /consume", { ...calls, quantity: 6 })).toMatchObject({ allowed: true, used: 6 })
  expect(await call("POST /consume", { ...calls, quantity: 6 })).toMatchObject({ allowed: false, used: 6 })
  expect((await call("GET /quota", { ...calls, quantity: "5" })).allowed).toBe(false)
  await call("POST /grants", { ...calls, quantity: 5, idempotencyKey: "goodwill" })
  const { reservationId, remaining } = await call("POST /reserve", { ...calls, quantity: 5 })
  expect(remaining).toBe(4)
  await call("POST /settle", { reservationId, events: [{ ...calls, quantity: 2 }] })
  expect((await call("GET /subject", { subject })).quotas).toMatchObject([{ used: 8, limit: 15 }])
  expect((await call("POST /subscriptions/cancel", { subject })).subscription.endsAt).not.toBeNull()
  expect((await call("POST /billing/run")).failed).toEqual([])

  expect(await call("POST /move", { meter: "sms", to: "postgres" })).toMatchObject({ done: true })

  await call("POST /clear-history", { subject })
  expect((await call("GET /events", { ...sms, ...march })).events[0].metadata).toBeNull()
  await call("POST /erase", { subject })
  expect((await call("GET /events", { ...sms, ...march })).events).toEqual([])

  // Each feature with routes of its own walks them in a file of this folder.
  for (const file of fs.globSync(`${__dirname}/walks/*.ts`).sort()) await (await import(file)).walk(call)

  // The routes of the store, the dashboard and orders are walked by their own tests.
  const needsWalk = (route: string) => !/ \/(store|admin\/usage\/(overview|orders))/.test(route)
  expect([...walked].filter(needsWalk).sort()).toEqual(findRoutes().filter(needsWalk))
})

it.each(["/own", "/own/1/b/2/d"])("hands the body to Medusa's validators at %s", async (url) => {
  const post = (body: object) => host.request("POST", `/admin/usage${url}`, body)

  expect((await post({ note: "x".repeat(200_000) })).body).toEqual({ length: 200_000 })
  expect((await post({})).body.message).toBe("Invalid request: Field 'note' is required")
})

describe("query strings", () => {
  const selection = `meter=q&subject=42&${new URLSearchParams(ALL_TIME)}`

  beforeAll(async () => {
    const properties = [{ size: 1, on: true }, { size: "1" }, { size: 2, on: true }]
    const events = properties.map((properties) => ({ meter: "q", subject: "42", quantity: 1, properties }))
    await host.request("POST", "/admin/usage/events", events)
  })

  it("takes JSON properties, a repeated groupBy, numbers and snake_case", async () => {
    const get = async (url: string) => (await host.request("GET", `/admin/usage${url}&${selection}`)).body

    expect((await get('/aggregate?properties={"size":1}')).total).toBe(1)
    expect((await get("/events?limit=2")).events).toHaveLength(2)
    const { rows } = await get("/breakdown?group_by=size&group_by=on&time_zone=Europe/Warsaw")
    expect(rows.map((row: { group: object }) => row.group)).toContainEqual({ size: 2, on: true })
  })

  it.each([
    [`/aggregate?${selection}&subjcet=1`, "subjcet: is not a known field"],
    [`/aggregate?${selection}&properties[size]=1`, "is not a known field"],
    [`/aggregate?${selection}&__proto__=1`, "is not a known field"],
    [`/aggregate?${selection}&subject=43`, "subject: must be a string"],
    [`/aggregate?${selection.replace("42", "")}`, "subject: must not be blank"],
    [`/aggregate?${selection}&properties=size`, "properties: is not JSON"],
    [`/events?${selection}&limit=`, "limit:"],
    ["/results?invoiced=no", "invoiced:"],
    ["/subject", "subject: is required"],
    ["?verbose=true", "verbose: is not a known field"],
  ])("refuses GET %s", async (url, message) => {
    const { status, body } = await host.request("GET", `/admin/usage${url}`)
    expect([status, body.message]).toEqual([400, expect.stringContaining(message)])
  })
})

describe("errors", () => {
  it.each([
    ["POST /periods/uprd_none/close", undefined, 404, "uprd_none"],
    ["GET /periods/uprd_none/evidence", undefined, 404, "uprd_none"],
    ["POST /periods", { subject: "cus_1" }, 400, "startsAt: is required"],
    ["POST /periods", { hasOwnProperty: 1 }, 400, "hasOwnProperty"],
    ["POST /periods/uprd_none/close", { periodId: "other" }, 400, "periodId: is not a known field"],
    ["POST /results/ures_none/invoiced", { resultId: "other" }, 400, "resultId: is not a known field"],
    ["POST /rollups/check?repair=true", undefined, 400, "repair: is not a known field"],
    ["POST /erase", '{"__proto__":{"subject":"cus_1"}}', 400, "subject: is required"],
    ["POST /erase", "[]", 400, "body: must be a JSON object"],
    ["POST /consume", "{", 400, "body: is not JSON"],
  ])("answers %s %j with %i", async (route, sent, expected, message) => {
    const [method, url] = route.split(" ")
    const { status, body } = await host.request(method, `/admin/usage${url}`, sent)
    expect([status, body.message]).toEqual([expected, expect.stringContaining(message)])
  })

  it("keeps a foreign error in the log, from the service and from a workflow", async () => {
    const fault = { "x-fault": "leak" }
    for (const answer of [
      await host.request("GET", "/admin/usage/aggregate", undefined, fault),
      await host.request("POST", "/admin/usage/erase", { subject: "cus_1" }, fault),
    ]) {
      expect(answer.status).toBe(500)
      expect(JSON.stringify(answer.body)).not.toMatch(/select|postgres/)
    }
    await host.waitForLog(/erase failed: .*usage_log/)
  })
})

describe("an evidence download", () => {
  const download = (fault: string) =>
    fetch(`${host.url}/admin/usage/periods/uprd_1/evidence`, {
      headers: { "x-medusa-access-token": host.apiKey, "x-fault": fault },
    })

  it("breaks the connection when it fails midway", async () => {
    const response = await download("midway")

    expect(response.headers.get("content-disposition")).toMatch(/^attachment; filename="?uprd_1\.ndjson/)
    await expect(response.text()).rejects.toThrow("terminated")
  })

  it("waits for a slow reader, and stops when the reader leaves", async () => {
    const progress = async () => (await host.request("GET", "/test/download")).body
    const response = await download("endless")
    let before
    await until("the download stands still", async () => before === (before = (await progress()).pieces))
    expect(await progress()).toMatchObject({ ended: false })

    await response.body!.cancel()

    await until("the download has ended", async () => (await progress()).ended)
    expect((await progress()).pieces).toBeLessThan(1_000)
  })
})
