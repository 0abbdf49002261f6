import * as fc from "fast-check"
import { describe, expect, it } from "vitest"
import { price } from "./version-1"
import { rateSchema } from "./terms"
import type { Rate } from "./terms"

const rateOf = (rate: object) => rateSchema.parse({ meter: "api", ...rate })

/** The reference: counts the units out one by one. */
function unitByUnit(rate: Rate, quantity: number) {
  const units = Array.from({ length: Math.max(0, quantity - (rate.includedUnits ?? 0)) }, (_, n) => n + 1)
  let amount
  if (rate.model === "package") {
    amount = units.filter((unit) => (unit - 1) % rate.packageSize === 0).length * rate.packageAmount
  } else {
    const tiers = "tiers" in rate ? rate.tiers : [{ upTo: null, unitAmount: rate.unitAmount, flatAmount: 0 }]
    const tierOf = (unit: number) =>
      tiers.find(({ upTo }) => (rate.model === "volume" ? units.length : unit) <= (upTo ?? Infinity))!
    amount = Math.floor(units.reduce((sum, unit) => sum + tierOf(unit).unitAmount, 0) / rate.perUnits)
    for (const tier of new Set([0, ...units].map(tierOf))) amount += tier.flatAmount
  }
  return Math.min(Math.max(amount, rate.minimumAmount ?? 0), rate.maximumAmount ?? Infinity)
}

describe("price", () => {
  it("agrees with counting unit by unit, for every model", async () => {
    const [money, size] = [fc.nat(90), fc.integer({ min: 1, max: 30 })]
    const tiers = fc
      .uniqueArray(fc.record({ upTo: size, unitAmount: money, flatAmount: money }), {
        minLength: 1,
        maxLength: 4,
        selector: (tier) => tier.upTo,
      })
      .map((list) =>
        list.sort((a, b) => a.upTo - b.upTo).map((tier, n) => (list[n + 1] ? tier : { ...tier, upTo: null })),
      )
    const models = fc.oneof(
      fc.record({ unitAmount: money, perUnits: size }),
      fc.record({ model: fc.constantFrom("graduated", "volume"), tiers, perUnits: size }),
      fc.record({ model: fc.constant("package"), packageSize: size, packageAmount: money }),
    )
    const limits = fc.record(
      {
        includedUnits: fc.nat(10),
        minimumAmount: fc.nat(50),
        maximumAmount: fc.integer({ min: 50, max: 400 }),
      },
      { requiredKeys: [] },
    )
    await fc.assert(
      fc.property(models, limits, fc.integer({ min: -5, max: 45 }), (model, limit, quantity) => {
        const rate = rateOf({ ...model, ...limit })
        expect(price(rate, quantity).amount).toBe(unitByUnit(rate, quantity))
      }),
      { seed: 4, numRuns: 3_000 },
    )
  })

  it("truncates once a line, not once a tier", () => {
    const tiers = [1, null].map((upTo) => ({ upTo, unitAmount: 1 }))
    expect(price(rateOf({ model: "graduated", perUnits: 2, tiers }), 2).amount).toBe(1)
  })

  it("is exact where a product passes 2^53, and refuses an amount that does", () => {
    const most = Number.MAX_SAFE_INTEGER
    expect(price(rateOf({ unitAmount: 999, perUnits: 1_000 }), most).amount).toBe(8_998_192_055_486_250)
    expect(() => price(rateOf({ unitAmount: 2 }), most)).toThrow("beyond 2^53")
  })

  it("prices a net negative quantity as zero, and says so", () => {
    expect(price(rateOf({ unitAmount: 5 }), -3)).toMatchObject({ amount: 0, pricing: { netNegative: true } })
  })
})
