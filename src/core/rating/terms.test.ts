import { expect, it } from "vitest"
import { parse } from "../input"
import { termsOfTrial, termsProblems } from "./term-rules"
import { overridesSchema, termsSchema } from "./terms"

const tiers = (...limits: (number | null)[]) => limits.map((upTo) => ({ upTo, unitAmount: 1 }))

it.each([
  [[{ unit_amount: 1 }], "rates[0].unit_amount: is not a known field"],
  [[{ unitAmount: 0.5 }], "rates[0].unitAmount: must be a whole number of minor units"],
  [[{ unitAmount: -1 }], "rates[0].unitAmount: must not be negative"],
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

it.each([
  [{ baseAmount: -2000 }, "baseAmount: must not be negative"],
  [{ discountPercent: 12.345 }, "discountPercent: must be a number from 0 to 100, with two decimals at most"],
  [{ discountPercent: 101 }, "from 0 to 100"],
  [{ trial: 14 }, "trial: must be an object such as { days: 14 }"],
  [{ trial: { days: 0 } }, "trial.days: must be a whole number of days"],
  [{ trial: { days: 7, baseAmount: 1 } }, "trial.baseAmount: is not a known field"],
  [{ included: 500 }, "included: must be an object such as { amount: 1000 }"],
  [{ usageInterval: "week" }, 'usageInterval: must be "month"'],
])("refuses %j", (terms, message) => {
  expect(() => parse(termsSchema, { currency: "usd", ...terms })).toThrow(message)
})

const volume = { meter: "api", model: "volume", tiers: tiers(null) }

it.each([
  [{ usageInterval: "month", interval: "year" }, "usageInterval"],
  [{ prepaid: true, rates: [volume] }, "rates.0.model"],
  [{ rates: [volume], trial: { days: 1, spendLimit: 0 } }, "trial.rates.0.model"],
  [{ rates: [{ meter: "api", unitAmount: 1, perTime: "day" }] }, "rates.0.perTime"],
  [{ currency: undefined, trial: { days: 1, included: { amount: 5 } } }, "currency"],
  [{ rates: [volume], usageInterval: "month", interval: "year", baseTiming: "advance" }, ""],
])("finds what is wrong between the keys of %j", (given, path) => {
  const problems = termsProblems(parse(overridesSchema, { currency: "usd", ...given }), () => "sum")
  expect(problems.map((problem) => problem.path.join(".")).join()).toBe(path)
})

it("gives a trial its overrides, and no base or minimum of any kind", () => {
  const plan = parse(overridesSchema, {
    base_amount: 9,
    minimum_amount: 9,
    rates: [{ meter: "api", unit_amount: 2, minimum_amount: 9 }],
    trial: { days: 7, discount_percent: 100 },
  })
  expect(termsOfTrial(plan)).toEqual({
    rates: [{ meter: "api", unitAmount: 2, perUnits: 1 }],
    discountPercent: 100,
  })
})

it("says how many mistakes there are beyond the five that it names", () => {
  const rates = Array.from({ length: 8 }, (_, n) => ({ meter: `m${n}`, unitAmount: -1 }))
  expect(() => parse(termsSchema, { currency: "usd", rates })).toThrow(/rates\[4\][^;]*; and 3 more$/)
})
