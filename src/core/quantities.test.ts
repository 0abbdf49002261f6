import { expect, it } from "vitest"
import { formatQuantity } from "./quantities"

it.each([
  [2250, 3, "2.25"],
  [2250, undefined, "2,250"],
  [2000, 3, "2"],
  [-1, 9, "-0.000000001"],
  [0, 3, "0"],
  [2n ** 64n + 1n, 3, "18,446,744,073,709,551.617"],
  ["18446744073709551617", 0, "18,446,744,073,709,551,617"],
])("shows %s with %s decimals as %s", (quantity, decimals, text) => {
  expect(formatQuantity(quantity, decimals)).toBe(text)
})

it("follows the reader's locale", () => {
  expect(formatQuantity(1_234_500, 3, "de-DE")).toBe("1.234,5")
})
