import { z } from "zod"
import { fraction } from "./fraction"
import type { Fraction } from "./fraction"
import { TIME_UNITS } from "./terms"
import type { Rate } from "./terms"

/** `units` at `unitAmount` for every `perUnits`, plus `flatAmount`. In a package rate the units are packages. */
export const PriceStep = z.object({
  units: z.number(),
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
  billableQuantity: z.number(),
  steps: z.array(PriceStep),
  subtotal: z.int().describe("The steps added exactly, then truncated once."),
  limitedBy: z.enum(["minimum", "maximum"]).nullable(),
  overTime: z
    .object({ per: z.enum(TIME_UNITS), quantity: z.number() })
    .optional()
    .describe("On a time-weighted meter: the quantity in the rate's unit of time, to six decimals."),
  prior: z
    .object({ quantity: z.number(), amount: z.int() })
    .optional()
    .describe("Earlier usage of the cycle. The steps price it too, and its own price is taken off."),
  prorated: z.int().optional().describe("The subtotal times the period's share, where that applies."),
  proratedMs: z
    .int()
    .optional()
    .describe("On a rate that was added to a running period: the time that it charges for."),
})
export type Pricing = z.infer<typeof Pricing>

export type ExactStep = Omit<PriceStep, "units"> & { units: Fraction }

/** The price models. A new one is a case here and a shape in terms.ts. A released one never changes. */
export function stepsOf(rate: Rate, quantity: Fraction): ExactStep[] {
  const { numerator, denominator } = quantity
  if (rate.model === "package") {
    const size = BigInt(rate.packageSize) * denominator
    const units = fraction((numerator + size - 1n) / size)
    return [{ units, unitAmount: rate.packageAmount, perUnits: 1, flatAmount: 0 }]
  }
  const { perUnits } = rate
  if (!("tiers" in rate)) return [{ units: quantity, unitAmount: rate.unitAmount, perUnits, flatAmount: 0 }]

  const ends = rate.tiers.map(({ upTo }) => (upTo === null ? numerator : BigInt(upTo) * denominator))
  const lastReached = ends.findIndex((end) => numerator <= end)
  const steps = rate.tiers.slice(0, lastReached + 1).map(({ unitAmount, flatAmount }, index) => {
    const within = (index === lastReached ? numerator : ends[index]) - (ends[index - 1] ?? 0n)
    return { units: fraction(within, denominator), unitAmount, perUnits, flatAmount }
  })
  return rate.model === "graduated" ? steps : [{ ...steps[lastReached], units: quantity }]
}
