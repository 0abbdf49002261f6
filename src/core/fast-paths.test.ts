import canonicalize from "canonicalize"
import * as fc from "fast-check"
import { expect, test } from "vitest"
import { eventSchema, parseUsualEvent } from "./events/event"
import { canonicalJson } from "./json"

const name = fc.oneof(
  fc.string({ unit: "binary", maxLength: 4 }),
  fc.constantFrom("1", "10", "9", "__proto__", "toJSON", "a", "B"),
)
const scalar = fc.oneof(
  name,
  fc.double({ noNaN: true, noDefaultInfinity: true }),
  fc.boolean(),
  fc.constant(null),
)

test("canonical JSON is that of the RFC 8785 package", () => {
  const anyJson = fc.oneof(
    fc.dictionary(name, scalar),
    fc.dictionary(name, fc.jsonValue({ maxDepth: 2 })),
    fc.jsonValue(),
  )
  fc.assert(
    fc.property(
      anyJson,
      (value) => canonicalJson(value) === (canonicalize as unknown as (value) => string)(value),
    ),
    { seed: 8785, numRuns: 5_000 },
  )
})

test("an event parses on the quick path only as the schema parses it", () => {
  const mostly = (usual) =>
    fc.oneof({ weight: 12, arbitrary: usual }, fc.anything({ maxDepth: 1, withDate: true }))
  const text = mostly(
    fc.oneof(fc.string({ minLength: 1 }), fc.constantFrom(" a ", "é", "x".repeat(191), "x".repeat(192))),
  )
  const json = mostly(fc.dictionary(name, scalar))
  const date = fc.date({ min: new Date(-1e10), max: new Date(4e12) })
  const event = fc.record(
    {
      meter: text,
      subject: text,
      quantity: mostly(fc.maxSafeInteger()),
      occurredAt: mostly(
        fc.oneof(
          date,
          date.map((one) => one.toJSON()),
        ),
      ),
      source: text,
      idempotencyKey: text,
      properties: json,
      metadata: json,
    },
    { requiredKeys: ["meter", "subject", "quantity"] },
  )
  let quick = 0
  fc.assert(
    fc.property(event, (value) => {
      const parsed = parseUsualEvent(value)
      if (!parsed) return
      quick++
      expect(parsed).toEqual(eventSchema.parse(value))
    }),
    { seed: 1, numRuns: 3_000 },
  )
  expect(quick).toBeGreaterThan(500)
})
