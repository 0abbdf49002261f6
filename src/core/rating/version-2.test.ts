import * as fc from "fast-check"
import { describe, expect, it } from "vitest"
import { DAY_MS, HOUR_MS } from "../time"
import { totalOf } from "./charges"
import { truncated } from "./fraction"
import { lineSelections } from "./selections"
import { FrozenTerms } from "./terms"
import { price } from "./version-1"
import { chargesOfVersion2, costOf } from "./version-2"

const MONTH = 30 * DAY_MS
const days = (count) => ({ ms: count * DAY_MS, cycleMs: MONTH })
const meters = { seats: { aggregation: "max" }, disk: { aggregation: "time_weighted" } }
const termsOf = (terms) => ({ ...FrozenTerms.parse({ currency: "usd", ...terms }), meters }) as FrozenTerms
const prior = (...totals) => ({ from: "2026-01-01T00:00:00.000Z", totals: totals.map(String) })

function bill(terms, totals, inputs = {}) {
  const { before, rates, after } = chargesOfVersion2(
    termsOf(terms),
    { share: days(30), ...inputs },
    totals.map(BigInt),
  )
  return [...before, ...rates.map(({ amount }) => ({ type: "usage", amount })), ...after]
}
const amounts = (...given) => bill(...given).map(({ type, amount }) => `${type} ${amount}`)

const tiers = [
  { upTo: 10, unitAmount: 7, flatAmount: 5 },
  { upTo: null, unitAmount: 2, flatAmount: 3 },
]
const anyRate = fc
  .tuple(
    fc.constantFrom(
      { unitAmount: 7, perUnits: 3 },
      { model: "graduated", tiers, perUnits: 4 },
      { model: "package", packageSize: 6, packageAmount: 11 },
    ),
    fc.record(
      { includedUnits: fc.nat(10), maximumAmount: fc.integer({ min: 20, max: 60 }) },
      { requiredKeys: [] },
    ),
  )
  .map(([model, limits]) => ({ meter: "api", ...model, ...limits }))

describe("a whole period", () => {
  it("prices each line as version 1 does", () =>
    fc.assert(
      fc.property(anyRate, fc.nat(20), fc.integer({ min: -5, max: 60 }), (rate, minimumAmount, quantity) => {
        const terms = termsOf({ rates: [{ ...rate, minimumAmount }] })
        expect(bill({ rates: terms.rates }, [quantity])[0].amount).toBe(
          price(terms.rates![0], quantity).amount,
        )
      }),
      { seed: 17, numRuns: 500 },
    ))

  it("loses under one cent over 36 lines", () => {
    const rates = Array.from({ length: 36 }, (_, n) => ({ meter: `m${n}`, unitAmount: 267, perUnits: 1e6 }))
    const lines = bill({ rates }, Array(36).fill(10_000))
    expect(lines.at(-1)).toEqual({ type: "rounding", amount: 24 })
    expect(totalOf(lines)).toBe(96)
  })

  it("discounts usage and rounding but not the base, and then tops up", () => {
    const rates = ["a", "b"].map((meter) => ({ meter, unitAmount: 1, perUnits: 2 }))
    expect(
      amounts({ baseAmount: 100, minimumAmount: 1000, discountPercent: 10.01, rates }, [999, 999]),
    ).toEqual(["base 100", "usage 499", "usage 499", "rounding 1", "discount -99"])
    expect(amounts({ minimumAmount: 50, discountPercent: 100, rates }, [20, 0]).slice(2)).toEqual([
      "discount -10",
      "minimum 50",
    ])
  })
})

describe("a part of a cycle", () => {
  it("scales the base, the minimums and a level's line, but no sum, tier or maximum", () => {
    const rates = [
      { meter: "api", model: "graduated", tiers },
      { meter: "seats", unitAmount: 300, maximumAmount: 450 },
      { meter: "sms", unitAmount: 1, minimumAmount: 90 },
    ]
    const terms = { baseAmount: 1000, minimumAmount: 3000, rates }
    expect(amounts(terms, [12, 4, 1], { share: days(10) })).toEqual([
      "base 333",
      "usage 82",
      "usage 400",
      "usage 30",
      "minimum 155",
    ])
    expect(amounts(terms, [0, 5, 0], { share: days(10) })[2]).toBe("usage 450")
  })

  it("comes to the price of the whole with the part before it, less under a cent", () =>
    fc.assert(
      fc.property(anyRate, fc.nat(30), fc.nat(30), (rate, first, second) => {
        const terms = { rates: [rate] }
        const parts =
          totalOf(bill(terms, [first], { share: days(10) })) +
          totalOf(bill(terms, [second], { share: days(20), prior: prior(first) }))
        expect(totalOf(bill(terms, [first + second])) - parts).toBeOneOf([0, 1])
      }),
      { seed: 17, numRuns: 500 },
    ))

  it("never refunds earlier usage where a volume price falls", () => {
    expect(amounts({ rates: [{ meter: "api", model: "volume", tiers }] }, [1], { prior: prior(10) })).toEqual(
      ["usage 0"],
    )
  })

  it("costs the same in advance as in arrears, under a minimum too", () =>
    fc.assert(
      fc.property(fc.nat(5000), fc.nat(5000), fc.nat(30), (baseAmount, minimumAmount, used) => {
        const terms = { baseAmount, minimumAmount }
        const advance = { ...days(30), endsAt: "", unusedMs: (30 - used) * DAY_MS }
        expect(baseAmount + totalOf(bill(terms, [], { share: days(used), advance }))).toBe(
          totalOf(bill(terms, [], { share: days(used) })),
        )
      }),
      { seed: 17, numRuns: 300 },
    ))
})

it("divides a level's integral once, and applies included units and tiers in the rate's unit of time", () => {
  const disk = (rate, integral) => amounts({ rates: [{ meter: "disk", ...rate }] }, [integral])
  expect(disk({ unitAmount: 100, includedUnits: 1 }, 2.5 * MONTH)).toEqual(["usage 150"])
  expect(disk({ model: "graduated", tiers, perTime: "day" }, 10.5 * DAY_MS)).toEqual(["usage 79"])
  expect(
    disk({ model: "package", packageSize: 2, packageAmount: 9, perTime: "hour" }, 2 * HOUR_MS + 1),
  ).toEqual(["usage 18"])
})

it("counts only sums toward the cost, exactly and in whole units", () => {
  const rates = [
    { meter: "api", unitAmount: 1, perUnits: 1000 },
    { meter: "seats", unitAmount: 500 },
  ]
  const terms = termsOf({ baseAmount: 900, minimumAmount: 9000, discountPercent: 25, rates })
  const cost = (calls) => costOf(terms, { share: days(30) }, [BigInt(calls), 3n])
  expect(cost(1).whole).toBe(0)
  expect(Number(cost(1).exact.numerator) / Number(cost(1).exact.denominator)).toBe(0.00075)
  expect([cost(1e6).whole, truncated(cost(1e6).exact)]).toEqual([750, 750n])
})

it("gives an added rate the usage from its date on, and leaves what came before unpriced", () => {
  const rates = [
    { meter: "api", where: { model: "a" }, unitAmount: 1 },
    { meter: "api", where: { model: "b" }, unitAmount: 1, from: new Date(10).toISOString() },
    { meter: "api", unitAmount: 1, from: new Date(20).toISOString() },
  ]
  const lines = lineSelections({ subject: "s", from: 0, to: 30, terms: termsOf({ rates }) }, ["api"])
  expect(lines.map(({ rate, from, to, except }) => [rate, from, to, except.length])).toEqual([
    [0, 0, 30, 0],
    [1, 10, 30, 1],
    [2, 20, 30, 2],
    [null, 0, 10, 1],
    [null, 10, 20, 2],
  ])
})
