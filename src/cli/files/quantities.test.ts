import * as fc from "fast-check"
import { expect, it } from "vitest"
import { ChangedNumber } from "../../core/exact-json"
import { formatQuantity } from "../../core/quantities"
import { quantityReader } from "./quantities"

const readQuantity = (cell, flags) => quantityReader(flags)(cell)

it.each([
  ["12", 12],
  ["+12", 12],
  ["−12", -12],
  ["12-", -12],
  ["(12)", -12],
  ["12.0", 12],
  ["12,00", 12],
  ["1234.000", 1234],
  ["1,234,567", 1234567],
  ["1.234.567", 1234567],
  ["1\u202f234", 1234],
  ["1'234", 1234],
  ["12,34,567", 1234567],
  ["1,234.00", 1234],
  ["1.234,00", 1234],
  ["1e+06", 1e6],
  ["4.808E+03", 4808],
  ["9007199254740991", 2 ** 53 - 1],
])("reads %s", (text, quantity) => {
  expect(readQuantity(text, {})).toBe(quantity)
})

it.each([
  ["1,000", "--decimal-mark"],
  ["1.000", "--decimal-mark"],
  ["1.5", "smaller unit"],
  ["0.500", "smaller unit"],
  ["1.0000000000000000001", "smaller unit"],
  ["1.23457E+11", "rounded"],
  ["9007199254740993", "2^53"],
  ["12 kB", "not a number"],
  ["0x10", "not a number"],
  ["1,23,4", "not a number"],
  ["-", "not a number"],
  [".", "not a number"],
])("refuses %s", (text, why) => {
  expect(() => readQuantity(text, {})).toThrow(why)
})

it("lets the decimal mark settle a doubt", () => {
  expect(readQuantity("1.000", { decimalMark: "," })).toBe(1000)
  expect(readQuantity("1.000", { decimalMark: "." })).toBe(1)
})

it.each([
  ["2.25", "1000", 2250],
  ["2", "1000", 2000],
  ["(0,25)", "1000", -250],
  ["2.5E-4", "1000000", 250],
  ["1.5", "3600", 5400],
  [1.005, "1000", 1005],
  [4.35, "100", 435],
  [1e-7, "1000000000", 100],
  [new ChangedNumber("quantity", "9007199254.740991"), "1000000", 2 ** 53 - 1],
])("reads %j with --scale %s", (cell, scale, quantity) => {
  expect(readQuantity(cell, { scale })).toBe(quantity)
})

it.each([
  ["0.25", undefined, "as with --scale 100"],
  ["0.0005", "1000", "with --scale 1000: meter a smaller unit, as with --scale 10000"],
  ["2.250", "1000", "--decimal-mark"],
  ["9007199254741", "1000", "2^53 with --scale 1000"],
  [true, "1000", "not a number"],
  ["1", "0", "--scale 0: must be"],
  ["1", "1,000", "--scale 1,000: must be"],
])("refuses %j with --scale %s", (cell, scale, why) => {
  expect(() => readQuantity(cell, { scale })).toThrow(why)
})

it("reads back any quantity as a meter with decimals shows it", async () => {
  await fc.assert(
    fc.property(fc.maxSafeInteger(), fc.nat(15), (quantity, decimals) => {
      const flags = { scale: String(10 ** decimals), decimalMark: "." }
      expect(readQuantity(formatQuantity(quantity, decimals), flags)).toBe(quantity)
    }),
    { seed: 8 },
  )
})
