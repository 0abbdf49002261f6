import { expect, test } from "vitest"
import { sampleBill } from "./sample-bill"

const sms = { meter: "sms", unitAmount: 4, perUnits: 1 }
const amounts = (terms, quantity) =>
  sampleBill({ currency: "usd", rates: [sms], ...terms }, [quantity]).lines.map(
    ({ type, amount }) => `${type} ${amount}`,
  )

test("a sample takes off the discount and then the included credit", () => {
  const terms = { baseAmount: 1_000, discountPercent: 10, included: { amount: 300 } }
  expect(amounts(terms, 100)).toEqual(["base 1000", "usage 400", "discount -40", "credit -300"])
})

test("a year's base is shown once, and does not count towards a month's minimum", () => {
  const yearly = { interval: "year", baseTiming: "advance", usageInterval: "month" }
  expect(amounts({ ...yearly, baseAmount: 9_000, minimumAmount: 500 }, 100)).toEqual([
    "base 9000",
    "usage 400",
    "minimum 100",
  ])
})

test("a level is held for the whole period", () => {
  const terms = { rates: [{ ...sms, perTime: "day" }], meters: { sms: { aggregation: "time_weighted" } } }
  expect(amounts(terms, 2)).toEqual(["usage 240"])
})
