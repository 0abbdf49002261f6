import { expect, it } from "vitest"
import { formatMoney, majorUnits } from "./money"

it.each([
  [1999, "usd", "19.99", "$19.99"],
  [-5, "EUR", "-0.05", "-€0.05"],
  [0, "usd", "0.00", "$0.00"],
  [1999, "jpy", "1999", "¥1,999"],
  [1999, "kwd", "1.999", "KWD\u00a01.999"],
  [1999, "huf", "19.99", "HUF\u00a019.99"],
  [Number.MAX_SAFE_INTEGER, "usd", "90071992547409.91", "$90,071,992,547,409.91"],
])("writes %d minor units of %s exactly", (amount, currency, major, formatted) => {
  expect(majorUnits(amount, currency)).toBe(major)
  expect(formatMoney(amount, currency)).toBe(formatted)
})
