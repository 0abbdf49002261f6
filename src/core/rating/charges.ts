import { z } from "zod"
import type { CreditLine } from "../credits/draws"
import { exactNumber, sum } from "../numbers"
import type { Pricing } from "./pricing"

export const FixedLine = z.object({
  type: z.enum(["base", "rounding", "discount", "minimum"]),
  amount: z.int(),
})
export type FixedLine = z.infer<typeof FixedLine>

export type Priced = { amount: number; pricing: Pricing }

/** The amounts of a whole period: one for each rate, and the lines that stand before and after those. */
export type Charges = { before: FixedLine[]; rates: Priced[]; after: (FixedLine | CreditLine)[] }

export function totalOf(lines: { amount: number }[]): number {
  return exactNumber(sum(lines.map((line) => line.amount)), "The period's amount")
}
