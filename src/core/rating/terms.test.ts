import { expect, it } from "vitest"
import { parse } from "../input"
import { overridesSchema, termsSchema } from "./terms"

const tiers = (...limits: (number | null)[]) => limits.map((upTo) => ({ upTo, unitAmount: 1 }))

it.each([
  [[{ unit_amount: 1 }], "rates[0].unit_amount: is not a known field"],
  [[{ unitAmount: 0.5 }], "rates[0].unitAmount: must be a whole number of minor units"],
  [[{ unitAmount: -1 }], "rates[0].unitAmount"],
  [[{ unitAmount: 1, perUnits: 0 }], "rates[0].perUnits"],
  [[{ model: "tiered" }], "must be a rate whose model is"],
  [[{ model: "volume", tiers: tiers(5, 5, null) }], "upTo must rise"],
  [[{ model: "graduated", tiers: tiers(5, 10) }], "upTo must rise"],
  [[{ unitAmount: 1, minimumAmount: 2, maximumAmount: 1 }], "is above maximumAmount"],
  [[{ unitAmount: 1 }, { unitAmount: 2, where: { model: "large" } }], "rates[1]: can never apply"],
])("refuses the rates %j", (rates, message) => {
  const terms = { currency: "usd", rates: rates.map((rate) => ({ meter: "api", ...rate })) }
  expect(() => parse(termsSchema, terms)).toThrow(message)
})

it("takes overrides in snake_case, and leaves the names of properties alone", () => {
  const where = { model_name: "large" }
  expect(
    parse(overridesSchema, { base_amount: 1, rates: [{ meter: "api", unit_amount: 2, where }] }),
  ).toEqual({
    baseAmount: 1,
    rates: [{ meter: "api", unitAmount: 2, perUnits: 1, where }],
  })
})
