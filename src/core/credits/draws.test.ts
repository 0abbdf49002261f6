import * as fc from "fast-check"
import { expect, it } from "vitest"
import { wholeShare } from "../rating/inputs"
import { FrozenTerms } from "../rating/terms"
import { costOf } from "../rating/version-2"
import { iso } from "../time"
import { drawCredits } from "./draws"
import { RunningCost } from "./running-cost"

const offer = (creditId: string, amount: number, from: number, to: number | null = null) => ({
  creditId,
  amount,
  effectiveAt: iso(from),
  expiresAt: to === null ? null : iso(to),
  paid: false,
  voids: [],
})

/** The first credit ends at 1, and the second starts at 2. */
function drawn(costs: [number, number, number], prepaid = false) {
  const offers = [offer("first", 50, 0, 1), offer("second", 50, 2)]
  const cuts = [1, 2].map((at) => ({ at: iso(at), cost: costs[at - 1] }))
  const { lines, uncovered } = drawCredits({ offers, cuts }, costs[2], prepaid)
  return { ...Object.fromEntries(lines.map(({ creditId, amount }) => [creditId, -amount])), uncovered }
}

it("moves uncovered cost on to a later credit only on a prepaid plan", () => {
  expect(drawn([30, 50, 60])).toEqual({ first: 30, second: 10, uncovered: 20 })
  expect(drawn([30, 50, 60], true)).toEqual({ first: 30, second: 30, uncovered: 0 })
})

it("cancels uncovered cost first when the cost falls, and then the latest draws", () => {
  expect(drawn([30, 50, 35])).toEqual({ first: 30, uncovered: 5 })
  expect(drawn([30, 50, 10])).toEqual({ first: 10, uncovered: 0 })
})

it("gives a decision, call by call, the cost that a bill has", async () => {
  const tiers = [
    { upTo: 500, unitAmount: 7, flatAmount: 3 },
    { upTo: null, unitAmount: 2 },
  ]
  const terms = FrozenTerms.parse({
    currency: "usd",
    discountPercent: 12.5,
    meters: { seats: { aggregation: "max" } },
    rates: [
      { meter: "tokens", where: { model: "large" }, model: "graduated", tiers, perUnits: 300 },
      { meter: "tokens", unitAmount: 1, perUnits: 7, includedUnits: 100, maximumAmount: 200 },
      { meter: "sms", model: "package", packageSize: 250, packageAmount: 45 },
      { meter: "seats", unitAmount: 900 },
    ],
  })
  const period = { from: 0, to: 10, terms, inputs: { share: wholeShare(10) } }
  const calls = fc.array(fc.tuple(fc.nat(3), fc.nat(400)))
  await fc.assert(
    fc.property(calls, (made) => {
      const totals = [0n, 0n, 0n, 0n]
      let running = RunningCost.of(period, [...totals])
      for (const [rate, quantity] of made) {
        const properties = rate === 0 ? '{"model":"large"}' : ""
        running = running.with([{ meter: terms.rates![rate].meter, quantity, properties }], 0)
        totals[rate] += BigInt(quantity)
      }
      const { exact, whole } = costOf(terms, period.inputs, totals)
      expect(running.cost.whole).toBe(whole)
      expect(running.cost.exact.numerator * exact.denominator).toBe(
        exact.numerator * running.cost.exact.denominator,
      )
    }),
    { seed: 1 },
  )
})
