import { describe, expect, test } from "vitest"
import { hasIdentity, parseEvent, toKeyedEvent } from "./event"

const now = Date.parse("2026-09-01T00:00:00Z")
const base = { meter: "api_request", subject: "cus_01", quantity: 3 }
const occurredAt = "2026-08-18T09:15:00.000Z"
const keyed = (event, position = 0, idempotencyKey?) =>
  toKeyedEvent(parseEvent(event, "events[0]", now), position, { now, idempotencyKey })

describe("keys", () => {
  // The keys that @zanreal/medusa-usage publishes for these events.
  test.each([
    [{ occurredAt }, "uev_5c8ec3ea62721af70f0521af0552578f89da8d295f45829ec6ab33fa38317745"],
    [
      { occurredAt, source: "gateway", properties: { region: "eu", model: "m" } },
      "uev_129387c9f2479ce9870ab6269a4917523071b432857c93c57834ab392a3f1d95",
    ],
    [
      { occurredAt, idempotencyKey: "req_9" },
      "uev_f90ad0ebe9d0da7f1c31d03452422228b1acebd217c64a7280f432c085c14fa5",
    ],
  ])("%j", (fields, key) => expect(keyed({ ...base, ...fields }).key).toBe(key))

  test.each([
    { occurredAt: new Date(occurredAt) },
    { occurredAt: "2026-08-18T11:15:00+02:00" },
    { occurredAt: "2026-08-18t09:15:00.0009999z" },
    { occurredAt: "2026-08-18 09:15:00Z" },
    { occurredAt: "2026-08-18T09:15:00.0009999999Z" },
    { occurred_at: occurredAt },
    { occurredAt, properties: {}, source: null, metadata: { ip: "x" } },
    { occurredAt, subject: "  cus_01 " },
  ])("%j is the same event", (fields) => {
    expect(keyed({ ...base, ...fields }).key).toBe(keyed({ ...base, occurredAt }).key)
  })

  test("a call's key and the position identify an event that has nothing of its own", () => {
    expect(keyed(base, 0, "call").key).toBe(keyed(base, 0, "call").key)
    const others = [
      keyed(base, 0, "call"),
      keyed(base, 1, "call"),
      keyed(base, 0, "other"),
      keyed({ ...base, subject: "b" }, 0, "call"),
    ]
    expect(new Set(others.map(({ key }) => key)).size).toBe(4)
  })

  test("an event with no identity is new each time, and only it is not safe to retry", () => {
    expect(keyed(base).key).not.toBe(keyed(base).key)
    const safe = (fields, idempotencyKey?) =>
      hasIdentity(parseEvent({ ...base, ...fields }, "", now), { now, idempotencyKey })
    expect([
      safe({}),
      safe({}, "k"),
      safe({ occurredAt: new Date(0) }),
      safe({ idempotency_key: "k" }),
    ]).toEqual([false, true, true, true])
  })
})

describe("validation", () => {
  const nested = (depth) => (depth === 0 ? 1 : { a: nested(depth - 1) })
  const circular: Record<string, unknown> = {}
  circular.self = circular

  test.each([
    [{ meter: undefined }, "meter: is required"],
    [{ subject: "  " }, "subject: must not be blank"],
    [{ subject: 7 }, "subject: must be a string"],
    [{ subject: "x".repeat(192) }, "subject: is longer than 191"],
    [{ meter: "a\x1fb" }, "meter: holds a control character"],
    [{ source: "a\u0085b" }, "source: holds a control character"],
    [{ idempotencyKey: "\ud800" }, "idempotencyKey: holds a control character or a lone surrogate"],
    [{ quantity: 1.5 }, "quantity: must be a whole number: meter a smaller unit"],
    [{ quantity: "3" }, "quantity: must be a whole number"],
    [{ quantity: NaN }, "quantity: must be a whole number"],
    [{ quantity: 2 ** 53 }, "quantity: must be a whole number within"],
    [{ occurredAt: "2026-02-30T00:00:00Z" }, "occurredAt: is a date or time that does not exist"],
    [{ occurredAt: "2026-02-03T24:00:00Z" }, "occurredAt: is a date or time that does not exist"],
    [{ occurredAt: "2026-02-03T10:00:00" }, "occurredAt: has no offset"],
    [{ occurredAt: "2026-02-03" }, "occurredAt: must be an RFC 3339 instant"],
    [{ occurredAt: 1_700_000_000 }, "occurredAt: must be a valid Date or"],
    [{ occurredAt: new Date(NaN) }, "occurredAt: must be a valid Date or"],
    [{ occurredAt: "1969-12-31T23:59:59Z" }, "occurredAt: is before 1970"],
    [{ occurredAt: "2026-09-02T00:00:00.001Z" }, "occurredAt: is more than 24 hours ahead"],
    [{ properties: [] }, "properties: must be a JSON object"],
    [{ properties: { a: "\0" } }, "properties: holds U+0000"],
    [{ properties: { "\udc00": 1 } }, "properties: holds U+0000 or a lone surrogate"],
    [{ properties: { a: [NaN] } }, "properties: holds NaN"],
    [{ properties: { a: 1n } }, "properties: holds a BigInt"],
    [{ properties: { a: new Map() } }, "properties: holds a Map"],
    [{ properties: nested(17) }, "properties: is nested more than 16"],
    [{ properties: circular }, "properties: is nested more than 16"],
    [{ properties: { a: "é".repeat(2_045) } }, "properties: is larger than 4 KiB"],
    [{ metadata: { a: "x".repeat(16_380) } }, "metadata: is larger than 16 KiB"],
    [{ key: "uev_1" }, "key: must be"],
    [{ key: `uev_${"0".repeat(64)}`, idempotencyKey: "k" }, "key: give a key or an idempotencyKey"],
    [{ timestamp: occurredAt }, "timestamp: is not a known field"],
    [{ occurredAt, occurred_at: occurredAt }, "occurred_at: is not a known field"],
  ])("refuses case %#", (fields, message) => {
    expect(() => parseEvent({ ...base, ...fields }, "events[4]", now)).toThrow(`events[4].${message}`)
  })

  test.each([null, "text", [base]])("refuses %j for an event", (event) => {
    expect(() => parseEvent(event, "events[4]", now)).toThrow("events[4]: must be an object")
  })

  test("an exported correction may be larger than its original by the key that it names, and nothing else may", () => {
    const key = `uev_${"0".repeat(64)}`
    const properties = { a: "x".repeat(4_088), correction_of: key }
    expect(keyed({ ...base, key, properties }).properties).toHaveLength(4_096 + 87)
    expect(() => keyed({ ...base, properties })).toThrow("larger than 4 KiB")
    expect(() => keyed({ ...base, key, properties: { ...properties, b: 1 } })).toThrow("larger than 4 KiB")
  })

  test("takes what is just within each limit", () => {
    const fields = { subject: "😀".repeat(191), properties: { a: "é".repeat(2_044) }, metadata: nested(16) }
    const event = keyed({ ...base, ...fields, quantity: -(2 ** 53 - 1), occurredAt: "2026-09-02T00:00:00Z" })
    expect(Buffer.byteLength(event.properties)).toBe(4_096)
  })
})
