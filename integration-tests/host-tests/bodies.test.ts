import { gzipSync } from "node:zlib"
import { CloudEvent, emitterFor, HTTP, httpTransport, Mode } from "cloudevents"
import * as fc from "fast-check"
import { afterAll, beforeAll, describe, expect, it } from "vitest"
import { type App, createTestApp, type Host } from "../support/host"
import { ALL_TIME, usageUrl } from "../support/routes"

const JSON_TYPE = "application/json"
const NDJSON = "application/x-ndjson"
const STRUCTURED = "application/cloudevents+json"
const BATCH = "application/cloudevents-batch+json"
const MIB = 1024 * 1024

let app: App
let host: Host

beforeAll(async () => {
  app = await createTestApp()
  const meters = {
    tokens: { quantity: "tokens" },
    nested: { quantity: "usage.total" },
    requests: { quantity: 1 },
    users: { aggregation: "unique", property: "user" },
  }
  host = await app.start({ options: { meters } })
})
afterAll(() => app?.close())

const post = (body: unknown, type = JSON_TYPE, headers = {}) =>
  host.request("POST", "/admin/usage/events?wait=true", body, { "content-type": type, ...headers })

const eventsOf = async (subject: string, meter = "sms") =>
  (await host.request("GET", usageUrl("/events", { meter, subject, ...ALL_TIME }))).body.events

const lines = (...values: unknown[]) =>
  values.map((value) => (value ? JSON.stringify(value) : "")).join("\r\n")
const event = (subject: string, more = {}) => ({ meter: "sms", subject, quantity: 2, ...more })
const cloudEvent = (subject: string, more = {}) => ({
  specversion: "1.0",
  type: "sms",
  source: "/gateway",
  id: "1",
  subject,
  ...more,
})
const binary = (subject: string, more = {}) =>
  Object.fromEntries(Object.entries(cloudEvent(subject, more)).map(([name, value]) => [`ce-${name}`, value]))

describe("formats", () => {
  it("gives one event the same key in every shape, plain or gzipped", async () => {
    const one = event("shapes", { occurred_at: "2026-03-01T10:00:00+01:00", properties: { to: "żółć" } })
    const shapes = [
      [JSON.stringify({ events: [one] }), JSON_TYPE],
      [JSON.stringify([one]), "Application/JSON; charset=utf-8"],
      [`\uFEFF${JSON.stringify(one)}`, JSON_TYPE],
      [lines(null, one, null), NDJSON],
    ]
    for (const [body, type] of shapes) {
      expect((await post(body, type)).status).toBe(202)
      expect((await post(gzipSync(body), type, { "content-encoding": "gzip" })).body.statuses).toEqual([
        "duplicate",
      ])
    }
    expect(await eventsOf("shapes")).toMatchObject([
      { occurredAt: "2026-03-01T09:00:00.000Z", properties: { to: "żółć" } },
    ])
  })

  it("only queues unless asked to wait", async () => {
    const queued = await host.request("POST", "/admin/usage/events", event("queued"))

    expect(queued).toMatchObject({ status: 202, body: { statuses: ["queued"], written: null } })
    expect((await post(event("queued"))).body).toMatchObject({ statuses: ["written"], written: 1 })
  })

  it("makes a retry safe with Idempotency-Key", async () => {
    const send = (key: string) =>
      post([event("retry"), event("retry")], JSON_TYPE, { "idempotency-key": key })

    expect((await send("a")).body).toMatchObject({ written: 2, retrySafe: true })
    expect((await send("a")).body.written).toBe(0)
    expect((await send("b")).body.written).toBe(2)
    expect((await send(" ")).body.message).toBe("Idempotency-Key: must not be blank")
  })

  it.each(["/consume", "/reserve"])("makes a retry of %s safe with Idempotency-Key", async (route) => {
    const send = async (key: string, more = {}) =>
      (await host.request("POST", `/admin/usage${route}`, event(route, more), { "idempotency-key": key }))
        .body

    expect(await send("a")).toMatchObject({ allowed: true, duplicate: false })
    expect(await send("a")).toMatchObject({ allowed: true, duplicate: true })
    expect((await send("a", { idempotency_key: null })).duplicate).toBe(true)
    expect((await send("b", { idempotency_key: "a" })).duplicate).toBe(true)
    expect((await send("b")).duplicate).toBe(false)
    expect((await send(" ")).message).toBe("Idempotency-Key: must not be blank")
  })

  it("takes 10,000 events, and an empty list", async () => {
    const many = Array.from({ length: 10_000 }, (_, index) => event("many", { idempotencyKey: `k${index}` }))

    expect((await post(lines(...many), NDJSON)).body.written).toBe(10_000)
    expect(await post({ events: [] })).toMatchObject({ status: 202, body: { accepted: 0 } })
  })
})

describe("CloudEvents", () => {
  it("counts what the SDK sends, once across its modes", async () => {
    const headers = { "x-medusa-access-token": host.apiKey }
    const sent = new CloudEvent({
      ...cloudEvent("sdk"),
      time: "2026-03-01T10:00:00Z",
      traceparent: "ignored",
      data: { quantity: 3, country: "PL" },
    })
    const send = async (mode: Mode, cloudEvent: CloudEvent<unknown>) => {
      const emit = emitterFor(httpTransport(`${host.url}/admin/usage/events?wait=true`), {
        binding: HTTP,
        mode,
      })
      return JSON.parse(((await emit(cloudEvent, { headers })) as { body: string }).body).statuses
    }

    expect(await send(Mode.BINARY, sent)).toEqual(["written"])
    expect(await send(Mode.STRUCTURED, sent)).toEqual(["duplicate"])
    expect(await send(Mode.STRUCTURED, sent.cloneWith({ id: "2", time: "2026-03-02T10:00:00Z" }))).toEqual([
      "written",
    ])
    expect((await post([sent], BATCH)).body.statuses).toEqual(["duplicate"])
    expect(await eventsOf("sdk")).toMatchObject(
      ["01", "02"].map((day) => ({
        quantity: 3,
        source: "/gateway",
        occurredAt: `2026-03-${day}T10:00:00.000Z`,
        properties: { country: "PL" },
      })),
    )
  })

  it("tells apart every pair of source and id", async () => {
    const long = "😀".repeat(300)
    const pairs = [
      ["a/b", "c"],
      ["a", "b/c"],
      ["a", "/b/c"],
      ["a", "b/c "],
      ['a","b', "c"],
      ["a", 'b","c'],
      [`${long}1`, "c"],
      [`${long}2`, "c"],
      ["a", `${long}1`],
      ["a", `${long}2`],
    ]
    const batch = pairs.map(([source, id]) => cloudEvent("pairs", { source, id }))

    expect((await post(batch, BATCH)).body.written).toBe(pairs.length)
    expect((await post(batch, BATCH)).body.written).toBe(0)
  })

  it.each([
    ["tokens", { tokens: 640, model: "large" }, 640, { model: "large" }],
    [" tokens", { tokens: "640", quantity: 2 }, 640, { quantity: 2 }],
    ["nested", { usage: { total: 9 } }, 9, { usage: { total: 9 } }],
    ["requests", { tokens: 640, quantity: 2 }, 1, { tokens: 640, quantity: 2 }],
    ["users", { user: 42 }, 1, { user: 42 }],
    ["sms", { quantity: "12", parts: 2 }, 12, { parts: 2 }],
    ["sms", { user: "1234567890123456781" }, 1, { user: "1234567890123456781" }],
  ])("counts on %j the data %j as %i", async (type, data, quantity, properties) => {
    const subject = JSON.stringify(data)
    await post(cloudEvent(subject, { type, data }), STRUCTURED)

    expect(await eventsOf(subject, type)).toEqual([expect.objectContaining({ quantity, properties })])
  })

  it("knows one under a plain JSON type, also beside our own events", async () => {
    const sent = cloudEvent("plain", { data: { quantity: 3 } })

    expect((await post(sent)).body.statuses).toEqual(["written"])
    expect((await post(sent, STRUCTURED)).body.statuses).toEqual(["duplicate"])
    expect((await post(lines(sent), NDJSON)).body.statuses).toEqual(["duplicate"])
    expect((await post([event("beside"), sent])).body.statuses).toEqual(["written", "duplicate"])
    expect(await eventsOf("plain")).toMatchObject([{ quantity: 3 }])
  })

  it("decodes binary headers, and counts 1 without data", async () => {
    expect((await post("", "text/plain", binary('"zo%C3%AB 100%"'))).status).toBe(202)
    expect(await eventsOf("zoë 100%")).toMatchObject([{ quantity: 1, properties: null }])
  })
})

describe("refusals", () => {
  const good = event("refused")
  const bad = (more: object) => event("refused", more)
  const badCloud = (more: object) => cloudEvent("refused", more)

  it.each<[string, unknown, string?, object?]>([
    ["events[1].quantity: must be a whole number", { events: [good, bad({ quantity: 0.5 })] }],
    ["events[1].occurred_at: has no offset", [good, bad({ occurred_at: "2026-03-01T10:00:00" })]],
    ["events[1]: must be an object", [good, 7]],
    ["events: must be an array", { events: good }],
    ["wait: is not a known field", { events: [good], wait: true }],
    ["customer: is not a known field", bad({ customer: 1 })],
    ["body: must be an object", "null"],
    ["body: is not JSON", ""],
    ["body: cannot be read", Buffer.from(JSON.stringify(event("zoë")), "latin1")],
    [
      "body: cannot be read",
      gzipSync(lines(good, good)).subarray(0, -9),
      NDJSON,
      { "content-encoding": "gzip" },
    ],
    [
      "line 3: meter: must not be blank; line 3: quantity:",
      lines(good, null, bad({ meter: "", quantity: "1" })),
      NDJSON,
    ],
    [
      'line 2: properties: holds 1234567890123456781 in "user"',
      lines(good, bad({ properties: { user: 0 } })).replace('"user":0', '"user":1234567890123456781'),
      NDJSON,
    ],
    [
      'data: holds 1234567890123456781 in "user"',
      '{"quantity":1,"user":1234567890123456781}',
      JSON_TYPE,
      binary("refused"),
    ],
    ["line 2: is not JSON", `${lines(good)}\n{"meter":`, NDJSON],
    ["events[1].data.quantity: must be", [badCloud({}), badCloud({ data: { quantity: null } })], BATCH],
    [
      `data: has no quantity, but a number in "tokens": set the meter's option quantity to the field that holds it, such as "tokens", or to 1`,
      badCloud({ data: { model: "large", tokens: 640 } }),
    ],
    ["events[0].data: has no quantity", [badCloud({ data: { usage: [{ tokens: "640" }] } })], BATCH],
    [
      "line 2: data.tokens: is required",
      lines(good, badCloud({ type: "tokens", data: { quantity: 1 } })),
      NDJSON,
    ],
    ["data.quantity: must be a whole number", badCloud({ data: { quantity: "1.000" } })],
    ["data.quantity: must be a whole number", badCloud({ data: { quantity: "" } })],
    ["events[0].type: is longer than", [badCloud({ type: "t".repeat(200) })], BATCH],
    ["body: must be an array", badCloud({}), BATCH],
    ["time: is a date or time that does not exist", badCloud({ time: "2026-02-30T00:00:00Z" }), STRUCTURED],
    ["data: is larger than 4 KiB", badCloud({ data: { text: "x".repeat(5_000) } }), STRUCTURED],
    ['specversion: must be "1.0"', badCloud({ specversion: "0.3" }), STRUCTURED],
    ["id: is required", badCloud({ id: undefined }), STRUCTURED],
    ["data: must be a JSON object", "[1]", JSON_TYPE, binary("refused")],
    ["ce-subject: must be ASCII", "{}", JSON_TYPE, binary("%C0%A0")],
    ["ce-subject: must be ASCII", "{}", JSON_TYPE, binary("zoë")],
  ])("says %s, and stores nothing", async (message, body, type, headers) => {
    const answer = await post(body, type, headers)

    expect([answer.status, answer.body.message.slice(0, message.length)]).toEqual([400, message])
    expect(await eventsOf("refused")).toEqual([])
  })

  it("answers 415 to an unknown type or encoding", async () => {
    expect((await post(good, "application/x-www-form-urlencoded")).status).toBe(415)
    expect((await post(good, "application/cloudevents+xml", binary("refused"))).status).toBe(415)
    expect((await post("<a/>", "application/xml", binary("refused"))).status).toBe(415)
    expect((await post(good, JSON_TYPE, { "content-encoding": "zstd" })).status).toBe(415)
  })

  it("answers 413 past 10 MiB inflated, and only to a known caller", async () => {
    const padded = (size: number) => JSON.stringify(event("padded")).padEnd(size)
    const gzip = { "content-encoding": "gzip" }

    expect((await post(padded(10 * MIB))).status).toBe(202)
    expect((await post(padded(10 * MIB + 1))).status).toBe(413)
    expect((await post(gzipSync(padded(50 * MIB)), JSON_TYPE, gzip)).status).toBe(413)
    expect(
      (await post(gzipSync(padded(11 * MIB)), JSON_TYPE, { ...gzip, authorization: undefined })).status,
    ).toBe(401)
  })

  it("answers 413 past maxEventsPerCall", async () => {
    const tooMany = Array(10_001).fill(good)

    expect((await post(tooMany)).status).toBe(413)
    expect((await post(lines(...tooMany), NDJSON)).status).toBe(413)
    expect((await post(tooMany.fill(badCloud({})), BATCH)).status).toBe(413)
  })
})

it("neither fails nor jams on damaged bodies", async () => {
  const anything = fc.oneof(
    fc.jsonValue({ maxDepth: 3 }),
    fc.string({ unit: "binary" }),
    fc.constant("\0\ud800"),
  )
  const mutated = (valid: object) =>
    fc
      .dictionary(fc.constantFrom(...Object.keys(valid), "__proto__", "key", "toJSON"), anything, {
        maxKeys: 2,
      })
      .map((changes) => ({ ...valid, ...changes }))
  const time = "2026-03-01T10:00:00Z"
  const plain = mutated(event("fuzz", { occurredAt: time, properties: {}, metadata: {}, source: "s" }))
  const cloud = mutated(cloudEvent("fuzz", { time, data: { quantity: 1 } }))
  const few = (item: fc.Arbitrary<object>) => fc.array(item, { maxLength: 3 })
  const request = fc.oneof(
    plain.map((one) => ({ type: JSON_TYPE, text: JSON.stringify(one), headers: {} })),
    few(plain).map((events) => ({ type: JSON_TYPE, text: JSON.stringify({ events }), headers: {} })),
    few(plain).map((events) => ({ type: NDJSON, text: lines(...events), headers: {} })),
    cloud.map((one) => ({ type: STRUCTURED, text: JSON.stringify(one), headers: {} })),
    few(cloud).map((events) => ({ type: BATCH, text: JSON.stringify(events), headers: {} })),
    fc.tuple(anything, fc.string()).map(([data, id]) => ({
      type: JSON_TYPE,
      text: JSON.stringify(data),
      headers: binary("fuzz", { id }),
    })),
    fc.constantFrom(JSON_TYPE, NDJSON, STRUCTURED, BATCH).map((type) => ({
      type,
      text: `{"properties":${"[".repeat(50_000)}${"]".repeat(50_000)}}`,
      headers: {},
    })),
  )
  const damage = fc.option(fc.record({ at: fc.nat(), byte: fc.nat(255), cut: fc.boolean() }), { freq: 2 })
  const statuses = new Set<number>()

  await fc.assert(
    fc.asyncProperty(request, fc.boolean(), damage, async ({ type, text, headers }, gzip, damage) => {
      let bytes: Buffer = gzip ? gzipSync(text) : Buffer.from(text)
      if (damage && bytes.length > 0) {
        bytes[damage.at % bytes.length] = damage.byte
        if (damage.cut) bytes = bytes.subarray(0, damage.at % bytes.length)
      }
      const { status } = await post(bytes, type, {
        ...headers,
        "content-encoding": gzip ? "gzip" : undefined,
      })
      statuses.add(status)
      expect([202, 400]).toContain(status)
    }),
    { seed: 8, numRuns: 600 },
  )

  expect(statuses.size).toBe(2)
  expect((await host.request("GET", "/admin/usage")).body).toMatchObject({
    healthy: true,
    counts: { setAside: 0 },
  })
})
