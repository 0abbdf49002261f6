import { once } from "node:events"
import http from "node:http"
import { gzipSync } from "node:zlib"
import { afterAll, beforeAll, expect, it } from "vitest"
import { type App, createTestApp, type Host } from "../support/host"
import { ALL_TIME, usageUrl } from "../support/routes"
import { SLOW } from "../support/slow"
import { until } from "../support/until"

const MIB = 1024 * 1024

let app: App
let host: Host

beforeAll(async () => {
  app = await createTestApp()
  host = await app.start({ env: { NODE_OPTIONS: "--max-old-space-size=512" } })
})
afterAll(() => app?.close())

const post = (body: unknown, headers = {}) =>
  host.request("POST", "/admin/usage/events?wait=true", body, headers)

/** Each is near 20 KiB, and its one "’" makes JavaScript keep the text at two bytes a character. */
const largeEvents = (subject: string, count: number) =>
  Array.from({ length: count }, (_, index) => ({
    meter: "large",
    subject,
    quantity: 1,
    idempotencyKey: `k${index}`,
    properties: { text: "’".padEnd(4_000, "p") },
    metadata: { text: "’".padEnd(16_000, "m") },
  }))

it("answers 503 to the bodies that it has no room for, and takes them later", async () => {
  const bodies = Array.from({ length: 16 }, (_, index) =>
    gzipSync(JSON.stringify(largeEvents(`s${index}`, 490))),
  )
  const send = (body: Buffer) => post(body, { "content-encoding": "gzip" })

  const answers = await Promise.all(bodies.map(send))

  expect(new Set(answers.map(({ status }) => status))).toEqual(new Set([202, 503]))
  for (const [index, { status, headers }] of answers.entries()) {
    if (status === 202) continue
    expect(headers.get("retry-after")).toBe("1")
    if (SLOW || index === 0) expect((await send(bodies[index])).body.written).toBe(490)
  }
})

it("lists those events in shorter pages, each once", async () => {
  const list = async (query = {}) =>
    (
      await host.request(
        "GET",
        usageUrl("/events", { meter: "large", limit: "10000", ...ALL_TIME, ...query }),
      )
    ).body

  expect(JSON.stringify(await list()).length).toBeLessThan(5 * MIB)

  const keys = []
  for (let cursor: string | null = ""; cursor !== null;) {
    const page = await list({ subject: "s0", cursor })
    keys.push(...page.events.map((event: { key: string }) => event.key))
    cursor = page.nextCursor
  }
  expect([keys.length, new Set(keys).size]).toEqual([490, 490])
})

it("survives bodies that grow twentyfold when parsed", async () => {
  const body = gzipSync(`[${"{},".repeat(3_300_000)}{}]`)

  const answers = await Promise.all(
    Array.from({ length: 8 }, () => post(body, { "content-encoding": "gzip" })),
  )

  for (const { status } of answers) expect([413, 503]).toContain(status)
})

it("takes small bodies while large ones stall, and has room again when their senders leave", async () => {
  const large = JSON.stringify([]).padEnd(10 * MIB)
  const headers = { "x-medusa-access-token": host.apiKey, "content-type": "application/json" }
  const stalled = http.request(`${host.url}/admin/usage/consume`, { method: "POST", headers })
  await new Promise((resolve) => stalled.write(" ".repeat(10 * MIB), resolve))
  await until("there is no room", async () => (await post(large)).status === 503)

  expect((await post({ meter: "small", subject: "a", quantity: 1 })).status).toBe(202)

  await once(stalled.destroy(), "error")
  await until("there is room", async () => (await post(large)).status === 202)
})
