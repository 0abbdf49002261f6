import { expect, it } from "vitest"
import { readQuantity } from "./quantities"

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
