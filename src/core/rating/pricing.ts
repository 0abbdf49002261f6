import { z } from "zod"
import { exactNumber, sum } from "../numbers"
import type { Rate } from "./terms"

/** `units` at `unitAmount` for every `perUnits`, plus `flatAmount`. In a package rate the units are packages. */
export const PriceStep = z.object({
  units: z.int(),
  unitAmount: z.int(),
  perUnits: z.int(),
  flatAmount: z.int(),
})
export type PriceStep = z.infer<typeof PriceStep>

/** The arithmetic behind a line's amount. */
export const Pricing = z.object({
  model: z.enum(["per_unit", "graduated", "volume", "package"]),
  netNegative: z.boolean().describe("Corrections outweighed the usage, which is then priced as zero."),
  includedUnits: z.int(),
  billableQuantity: z.int(),
  steps: z.array(PriceStep),
  subtotal: z.int().describe("The steps added exactly, then truncated once."),
  limitedBy: z.enum(["minimum", "maximum"]).nullable(),
})
export type Pricing = z.infer<typeof Pricing>

function stepsOf(rate: Rate, quantity: number): PriceStep[] {
  if (rate.model === "package") {
    const size = BigInt(rate.packageSize)
    const packages = Number((BigInt(quantity) + size - 1n) / size)
    return [{ units: packages, unitAmount: rate.packageAmount, perUnits: 1, flatAmount: 0 }]
  }
  const { perUnits } = rate
  if (!("tiers" in rate)) return [{ units: quantity, unitAmount: rate.unitAmount, perUnits, flatAmount: 0 }]

  const lastReached = rate.tiers.findIndex(({ upTo }) => upTo === null || quantity <= upTo)
  const steps = rate.tiers.slice(0, lastReached + 1).map(({ upTo, unitAmount, flatAmount }, index) => {
    const units = Math.min(quantity, upTo ?? Infinity) - (rate.tiers[index - 1]?.upTo ?? 0)
    return { units, unitAmount, perUnits, flatAmount }
  })
  return rate.model === "graduated" ? steps : [{ ...steps[lastReached], units: quantity }]
}

export function price(rate: Rate, quantity: number): { amount: number; pricing: Pricing } {
  const includedUnits = rate.includedUnits ?? 0
  const billableQuantity = Math.max(0, quantity - includedUnits)
  const steps = stepsOf(rate, billableQuantity)
  const forUnits =
    sum(steps.map((step) => BigInt(step.units) * BigInt(step.unitAmount))) / BigInt(steps[0].perUnits)
  const subtotal = exactNumber(
    forUnits + sum(steps.map((step) => step.flatAmount)),
    `The amount for "${rate.meter}"`,
  )
  const amount = Math.min(Math.max(subtotal, rate.minimumAmount ?? 0), rate.maximumAmount ?? Infinity)
  const limitedBy = amount === subtotal ? null : amount > subtotal ? "minimum" : "maximum"
  const model = rate.model ?? "per_unit"
  return {
    amount,
    pricing: {
      model,
      netNegative: quantity < 0,
      includedUnits,
      billableQuantity,
      steps,
      subtotal,
      limitedBy,
    },
  }
}
