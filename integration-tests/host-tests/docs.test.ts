import { afterAll, beforeAll, expect, test } from "vitest"
import { filesOf, samplesOf } from "../support/docs"
import { type App, createTestApp, type Host } from "../support/host"
import { until } from "../support/until"

const PAGES = [
  "README.md",
  "docs/guides/recording.md",
  "docs/guides/corrections.md",
  "docs/guides/reading.md",
  "docs/reference/options.md",
]
const AUGUST = { from: "2026-08-01T00:00:00.000Z", to: "2026-09-01T00:00:00.000Z" }
const IMPORT = /^import .*\n/gm

const { "medusa-config.ts": configuration, ...files } = filesOf(...PAGES)
const fragments = PAGES.flatMap(samplesOf).flatMap(({ file, code }) => (file ? [] : [code]))

// A fragment becomes a route, which answers with each call that it made on the service and that call's result.
const routeOf = (code: string) => `
  import * as plugin from "medusa-usage/modules/usage"
  ${code.match(IMPORT)?.join("") ?? ""}
  export async function POST(req, res) {
    const calls = []
    const watch = (service) => new Proxy(service, {
      get: (_, method) => async (...args) => {
        const result = await service[method](...args)
        calls.push({ [method]: result })
        return result
      },
    })
    const container = { resolve: (name) => watch(req.scope.resolve(name)) }
    const usage = container.resolve(plugin.USAGE_MODULE)
    {
      ${code.replace(IMPORT, "")}
    }
    res.json(calls)
  }`

let app: App
let host: Host

beforeAll(async () => {
  app = await createTestApp({
    files: {
      ...files,
      ...Object.fromEntries(fragments.map((code, at) => [`src/api/samples/${at}/route.ts`, routeOf(code)])),
      "documented-config.ts": configuration,
      "medusa-config.ts": `module.exports = { ...require("./documented-config"), admin: { disable: true } }`,
      "src/api/placed/route.ts": `
        export async function POST(req, res) {
          await req.scope.resolve("event_bus").emit(req.body.ids.map((id) => ({ name: "order.placed", data: { id } })))
          res.json({})
        }`,
    },
  })
  host = await app.start({ env: { JWT_SECRET: "test-host", COOKIE_SECRET: "test-host" } })

  const event = { meter: "tokens", subject: "cus_01", quantity: 2, occurredAt: "2026-08-18T22:30:00Z" }
  const large = Array.from({ length: 1000 }, () => ({ ...event, properties: { model: "large" } }))
  const events = [...large, { ...event, properties: { model: "small" } }]
  await post(
    "/admin/usage/events?wait=true",
    events.map((each, at) => ({ ...each, idempotencyKey: `august_${at}` })),
  )
})

afterAll(() => app?.close())

async function post(path: string, input?: unknown) {
  const { status, body } = await host.request("POST", path, input)
  expect(status, JSON.stringify(body)).toBeLessThan(300)
  return body
}

async function total(meter: string, subject: string) {
  const query = new URLSearchParams({ meter, subject, from: AUGUST.to, to: "2100-01-01T00:00:00Z" })
  return (await host.request("GET", `/admin/usage/aggregate?${query}`)).body.total
}

const warsawDay = { from: "2026-08-18T22:00:00.000Z", to: "2026-08-19T22:00:00.000Z" }

// In the order of the pages.
const expected = {
  "the README's first event": [
    { record: { accepted: 1, retrySafe: true } },
    { aggregate: { total: 1, digest: expect.stringMatching(/^usnap_[0-9a-f]{64}$/) } },
  ],
  // Which of the two depends on this machine's disk.
  recording: [{ record: { statuses: [expect.stringMatching(/^(queued|written)$/)], retrySafe: true } }],
  "a correction": [
    { record: { accepted: 1 } },
    { correct: { status: "written", quantity: -3, remaining: 7 } },
  ],
  "a total": [{ aggregate: { version: 1, ...AUGUST, total: 2000, eventCount: 1000 } }],
  "a breakdown": [
    {
      breakdown: {
        rows: [
          { ...warsawDay, group: { subject: "cus_01", model: "large" }, total: 2000, eventCount: 1000 },
          { ...warsawDay, group: { subject: "cus_01", model: "small" }, total: 2, eventCount: 1 },
        ],
      },
    },
  ],
  "pages of events": [
    { listEvents: { events: expect.objectContaining({ length: 1000 }) } },
    { listEvents: { events: [{ quantity: 2 }], nextCursor: null } },
  ],
}

test("every sample has a test here", () => {
  expect(fragments).toHaveLength(Object.keys(expected).length)
  expect(Object.keys(files)).toEqual(["src/subscribers/meter-orders.ts"])
})

test.each(Object.entries(expected).map(([name, calls], at) => ({ name, calls, at })))(
  "$name",
  async ({ calls, at }) => {
    expect(await post(`/samples/${at}`)).toMatchObject(calls)
  },
)

test("the subscriber counts a redelivered order once", async () => {
  await post("/placed", { ids: ["order_1", "order_1", "order_2"] })
  await until("both orders are counted", async () => (await total("orders", "shop")) >= 2)
  expect(await total("orders", "shop")).toBe(2)
})

test("the configuration's meter and plan apply", async () => {
  const subject = "cus_pro"
  await post("/admin/usage/subscriptions", { subject, plan: "pro" })
  await post("/admin/usage/events?wait=true", [
    { meter: "seats", subject, quantity: 3 },
    { meter: "seats", subject, quantity: 5 },
    { meter: "tokens", subject, quantity: 1_500_000 },
  ])

  expect(await total("seats", subject)).toBe(5)
  expect((await host.request("GET", `/admin/usage/subject?subject=${subject}`)).body).toMatchObject({
    preview: { total: 2900 + 300 },
    quotas: [{ meter: "tokens", remaining: 48_500_000 }],
  })
})
