import fs from "node:fs"
import path from "node:path"
import { afterAll, beforeAll, expect, it } from "vitest"
import { UsageClient } from "../../src/client"
import { ROOT } from "../harness/paths"
import { runCli } from "../support/cli"
import { type App, createTestApp, type Host } from "../support/host"
import { type Proxy, startProxy } from "../support/proxy"
import { ALL_TIME, findRoutes, usageUrl } from "../support/routes"

const OPEN_TO = {
  record: ["POST /admin/usage/events"],
  decide: [
    "GET /admin/usage/quota",
    "POST /admin/usage/consume",
    "POST /admin/usage/reserve",
    "POST /admin/usage/settle",
  ],
}

let app: App
let host: Host
let proxy: Proxy
let token: string

const createKey = async (more = {}) =>
  (
    await host.request("POST", "/admin/usage/producer-keys", {
      title: "Test",
      can: ["record", "decide"],
      ...more,
    })
  ).body

beforeAll(async () => {
  app = await createTestApp({ sources: [`${__dirname}/fixtures/producer-keys`] })
  proxy = await startProxy(app.databaseUrl)
  const meters = {
    seats: { aggregation: "latest" },
    peak: { aggregation: "max" },
    carried: { aggregation: "max", carry: true },
    storage: { aggregation: "time_weighted" },
  }
  host = await app.start({ databaseUrl: proxy.url, options: { meters }, workerMode: "server" })
  token = (await createKey()).token
})
afterAll(async () => {
  await app?.close()
  await proxy?.close()
})

function call(key: string, route: string, body?: unknown, headers = {}) {
  const [method, url] = route.replace(/\{\w+\}/g, "some_id").split(" ")
  return host.request(method, url, body, {
    authorization: `Basic ${btoa(`${key}:`)}`,
    "x-medusa-access-token": key,
    ...headers,
  })
}
const event = (more = {}) => ({ meter: "sms", subject: "cus_1", quantity: 1, ...more })
const record = (key: string, body: unknown, headers = {}) =>
  call(key, "POST /admin/usage/events?wait=true", body, headers)
const totalOf = async (subject: string) =>
  (await host.request("GET", usageUrl("/aggregate", { meter: "sms", subject, ...ALL_TIME }))).body.total

it.each(["record", "decide"] as const)("opens no route of ours but those for %s", async (ability) => {
  const key = await createKey({ can: [ability] })
  const open = []
  for (const route of findRoutes().filter((route) => route.includes(" /admin"))) {
    if ((await call(key.token, route)).status !== 403) open.push(route)
  }
  expect(open).toEqual(OPEN_TO[ability])
})

it("opens no route of Medusa's, and none of the store's", async () => {
  const api = path.join(ROOT, "node_modules/@medusajs/medusa/dist/api")
  const routes = fs.globSync("admin/**/route.js", { cwd: api }).flatMap((file) => {
    const methods = fs.readFileSync(path.join(api, file), "utf8").matchAll(/^exports\.([A-Z]+) = \1;/gm)
    return [...methods].map(([, method]) => `${method} /${path.dirname(file).replace(/\[\w+\]/g, "some_id")}`)
  })
  expect(routes.length).toBeGreaterThan(300)
  for (const route of [...routes, "POST /auth/session", "POST /auth/token/refresh"]) {
    const { status } = await call(token, route)
    // A few of them are public.
    if (status !== 401) expect(status, route).toBe((await call("nobody", route)).status)
  }
  expect((await call(token, "GET /admin/customers")).status).toBe(401)
  expect((await call(host.apiKey, "GET /admin/customers")).status).toBe(200)

  const { api_key } = (await host.request("POST", "/admin/api-keys", { title: "Shop", type: "publishable" }))
    .body
  const asShopper = { "x-publishable-api-key": api_key.token }
  expect((await call(token, "GET /store/usage", undefined, asShopper)).status).toBe(401)
})

it("goes where a secret key goes, until it is revoked", async () => {
  const key = await createKey()
  const statuses = async () => [
    (await record(key.token, event(), { authorization: undefined })).status,
    (await record(key.token, event(), { "x-medusa-access-token": undefined })).status,
  ]
  expect(await statuses()).toEqual([202, 202])

  await host.request("POST", `/admin/usage/producer-keys/${key.id}/revoke`)

  expect(await statuses()).toEqual([401, 401])
})

it("cannot lower a bill, by any route or format", async () => {
  const use = event({ subject: "lowered", quantity: 10, occurredAt: "2026-03-01T10:00:00Z" })
  const [key] = (await record(token, use)).body.keys
  const { reservationId } = (await call(token, "POST /admin/usage/reserve", event())).body
  const lowering: [string, object][] = [
    ["quantity", { quantity: -5 }],
    ["key", { key: `uev_${"0".repeat(64)}` }],
    ["properties", { properties: { correction_of: key } }],
    ["meter", { meter: "seats" }],
    ["meter", { meter: "carried" }],
    ["meter", { meter: "storage" }],
    ["meter", { meter: " seats\n" }],
  ]
  for (const [field, change] of lowering) {
    const events = [use, { ...use, ...change }]
    const answers = {
      "events[1].": await record(token, events),
      "line 2: ": await record(token, events.map((one) => JSON.stringify(one)).join("\n"), {
        "content-type": "application/x-ndjson",
      }),
      "events[0].": await call(token, "POST /admin/usage/settle", { reservationId, events: [events[1]] }),
      "": await call(token, "POST /admin/usage/consume", event({ subject: "lowered", ...change })),
    }
    for (const [place, { status, body }] of Object.entries(answers)) {
      expect([status, body.type, body.message.split(/(?<!line 2): /)[0]]).toEqual([
        400,
        "not_allowed",
        place + field,
      ])
    }
  }
  const cloudEvent = { specversion: "1.0", id: "1", source: "/", type: "sms", subject: "lowered" }
  for (const quantity of [-5, "-5"]) {
    expect((await record(token, { ...cloudEvent, data: { quantity } })).body.type).toBe("not_allowed")
  }
  expect(await totalOf("lowered")).toBe(10)
  expect((await record(token, event({ meter: "peak" }))).status).toBe(202)
})

it("uses only the meters that it names", async () => {
  const key = await createKey({ meters: ["seats"] })

  expect((await record(key.token, event({ meter: "seats" }))).status).toBe(202)
  for (const answer of [
    await record(key.token, event()),
    await call(key.token, "POST /admin/usage/reserve", event()),
    await call(key.token, "GET /admin/usage/quota?meter=sms&subject=cus_1"),
  ]) {
    expect(answer.body.message).toBe("meter: is not among this producer key's meters")
  }
})

it("serves the client, whose queue a refused event does not block", async () => {
  const refused: string[] = []
  const client = new UsageClient({
    url: host.url,
    apiKey: token,
    onRefused: (_, reason) => refused.push(reason),
  })
  const use = event({ subject: "client" })

  await client.record([use, { ...use, quantity: -1 }, use])
  await client.consume(use)
  const { reservationId } = await client.reserve(use)
  await client.settle({ reservationId: reservationId!, events: [use] })

  expect(await totalOf("client")).toBe(4)
  expect(refused).toEqual([expect.stringMatching(/^quantity: .* producer key/)])
  await expect(client.getSubject("client")).rejects.toThrow("This needs a secret API key")
})

it("imports a file from the command line", async () => {
  const file = path.join(app.dir, "usage.csv")
  fs.writeFileSync(file, "meter,subject,quantity,occurredAt\nsms,imported,7,2026-03-01T10:00:00Z\n")

  await runCli(["import", file, "--url", host.url], { apiKey: token })

  expect(await totalOf("imported")).toBe(7)
})

it("is a data model that Medusa's Query reads", async () => {
  const { id } = await createKey({ meters: ["seats"] })

  expect((await host.request("GET", "/test/keys")).body).toContainEqual(
    expect.objectContaining({ id, can: ["record", "decide"], meters: ["seats"], revoked_at: null }),
  )
})

it("gets 503 while the database is away", async () => {
  proxy.refuse()
  const { status, headers } = await record(token, event())
  proxy.restore()

  expect([status, headers.get("retry-after")]).toEqual([503, "1"])
  await expect.poll(async () => (await record(token, event())).status, { timeout: 60_000 }).toBe(202)
})
