import * as fc from "fast-check"
import { expect, it } from "vitest"
import { voidsFor } from "./refunds"

const movements = (...amounts: number[]) => amounts.map((amount, index) => ({ id: `t${index}`, amount }))

it("voids the refunded fraction of all that was paid", () => {
  expect(voidsFor(1_000, movements(600, 590, -238, -1, -951))).toEqual([
    { id: "t2", amount: 200 },
    { id: "t4", amount: 800 },
  ])
})

it("voids the whole credit over any refunds of the whole payment, and never changes an earlier void", async () => {
  const parts = fc.array(fc.integer({ min: 1, max: 10_000 }), { minLength: 1 })
  await fc.assert(
    fc.property(fc.integer({ min: 1, max: 10 ** 13 }), parts, (credit, refunds) => {
      const all = movements(
        refunds.reduce((sum, one) => sum + one),
        ...refunds.map((one) => -one),
      )
      const [earlier, voids] = [voidsFor(credit, all.slice(0, -1)), voidsFor(credit, all)]
      expect(voids.reduce((sum, { amount }) => sum + amount, 0)).toBe(credit)
      expect(voids.slice(0, earlier.length)).toEqual(earlier)
    }),
    { seed: 1 },
  )
})
