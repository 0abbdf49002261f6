import canonicalize from "canonicalize"
import * as fc from "fast-check"
import { expect, test } from "vitest"
import { canonicalJson } from "./json"

test("canonical JSON is that of the RFC 8785 package", async () => {
  const name = fc.oneof(
    fc.string({ unit: "binary", maxLength: 4 }),
    fc.constantFrom("1", "10", "9", "__proto__", "toJSON", "a", "B"),
  )
  const field = fc.oneof(name, fc.jsonValue({ maxDepth: 2 }), fc.date(), fc.constant(undefined))
  const anyJson = fc.oneof(fc.dictionary(name, field).map(Object.freeze), fc.jsonValue())
  await fc.assert(
    fc.property(anyJson, (value) => canonicalJson(value) === canonicalize(value)),
    { seed: 8785, numRuns: 5_000 },
  )
})

test("a number that JSON cannot hold is never written as null", () => {
  expect(() => canonicalJson({ total: [Infinity] })).toThrow("Infinity is not JSON")
})
