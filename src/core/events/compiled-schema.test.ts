import * as fc from "fast-check"
import { expect, test } from "vitest"
import { inputObject } from "../input"
import { eventFields, eventSchema } from "./event"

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

test("the compiled schema reads an event as the plain one does", async () => {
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
  const plain = inputObject(eventFields)
  let valid = 0
  await fc.assert(
    fc.property(event, (value) => {
      const [compiled, expected] = [eventSchema.safeParse(value), plain.safeParse(value)]
      if (expected.success) valid++
      expect([compiled.data, compiled.error?.issues]).toEqual([expected.data, expected.error?.issues])
    }),
    { seed: 1, numRuns: 3_000 },
  )
  expect(valid).toBeGreaterThan(500)
})
