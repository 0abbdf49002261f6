import * as fc from "fast-check"
import { expect, it } from "vitest"
import { parseEvent } from "./events/event"
import { ChangedNumber, parseExactJson } from "./exact-json"

it.each([
  "1234567890123456781",
  "-9007199254740993",
  "1152921504606846976",
  "0.10000000000000001",
  "1.0000000000000000001",
  "1e400",
  "1E-400",
  "4.9e-324",
])("marks %s, whose digits would change", (digits) => {
  expect(parseExactJson(`{"a": ${digits},"b":[1,${digits}]}`)).toEqual({
    a: new ChangedNumber("a", digits),
    b: [1, new ChangedNumber("1", digits)],
  })
})

it.each([
  "9007199254740992",
  "1.5000000000000000000",
  "-0.0000000000000000",
  "1E+100",
  '"a:1234567890123456781"',
])("leaves %s as it is", (json) => expect(parseExactJson(`[${json}]`)).toEqual([JSON.parse(json)]))

it("takes every number that JavaScript writes, and an integer only if it comes back the same", async () => {
  await fc.assert(
    fc.property(
      fc.double({ noNaN: true, noDefaultInfinity: true }),
      fc.bigInt(0n, 10n ** 18n),
      (double, big) => {
        expect(parseExactJson(`[${double}]`)).toEqual([double + 0])
        expect(parseExactJson(`${big}`) instanceof ChangedNumber).toBe(String(Number(big)) !== String(big))
      },
    ),
    { seed: 8, numRuns: 2000 },
  )
})

it.each(["properties", "metadata"])("refuses an event with such a number in its %s, by name", (field) => {
  const event = parseExactJson(
    `{"meter":"m","subject":"s","quantity":1,"${field}":{"user":1234567890123456781}}`,
  )
  expect(() => parseEvent(event, "event", 0)).toThrow(
    `event.${field}: holds 1234567890123456781 in "user", which would become 1234567890123456800: send it as text`,
  )
})

it("refuses endless nesting as bad JSON", () => {
  expect(() => parseExactJson(`${"[".repeat(1e5)}1e400${"]".repeat(1e5)}`)).toThrow(SyntaxError)
})
