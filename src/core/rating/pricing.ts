import { z } from "zod"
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

/** The price models. A new one is a case here and a shape in `rateSchema`. A released one never changes. */
export function stepsOf(rate: Rate, quantity: number): PriceStep[] {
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
