import { z } from "zod"
import { CreditInputs } from "../credits/offers"
import { instant } from "../output"
import { fraction, plus, times, truncated } from "./fraction"
import type { Fraction } from "./fraction"

const duration = z.int().nonnegative()

/** A part of a cycle, in milliseconds. */
export const Share = z.strictObject({ ms: duration, cycleMs: z.int().positive() })
export type Share = z.infer<typeof Share>

/** All that a rating of version 2 takes from outside its period. Lists follow `terms.rates`. */
export const Inputs = z.strictObject({
  share: Share.describe("The time that the period is charged for, and the length of its whole cycle."),
  advance: Share.extend({ endsAt: instant, unusedMs: duration })
    .optional()
    .describe("The time whose base was billed in advance, and how much of it this period gives back."),
  includedUnits: z
    .array(z.int().nonnegative().nullable())
    .optional()
    .describe("In a period that starts in mid-cycle: what each sum includes, in place of its rate's own."),
  prior: z
    .strictObject({ from: instant, totals: z.array(z.string().regex(/^\d+$/).nullable()) })
    .optional()
    .describe("What each rate matches of the usage between `from` and the period's start, as decimal text."),
  included: z
    .strictObject({ amount: z.int().nonnegative(), rollsOverUntil: instant.optional() })
    .optional()
    .describe("The credit that comes with the period, before what its cycle has drawn is taken off."),
  credits: CreditInputs.optional(),
})
export type Inputs = z.infer<typeof Inputs>

export function wholeShare(ms: number): Share {
  return { ms, cycleMs: ms }
}

export function isWhole({ ms, cycleMs }: Share): boolean {
  return ms === cycleMs
}

export function scaled(amount: Fraction, { ms, cycleMs }: Share): Fraction {
  return times(amount, fraction(ms, cycleMs))
}

/** `amount` times the share, truncated. */
export function prorated(amount: number | undefined, share: Share): number {
  return amount ? Number(truncated(scaled(fraction(amount), share))) : 0
}

/** What a plan includes in a whole cycle, and what one of its periods really had. */
export type Allowance = { ofPlan: number; ofPeriod: number }

export const NO_ALLOWANCE: Allowance = { ofPlan: 0, ofPeriod: 0 }

/**
 * What a period that starts in mid-cycle includes: what the one before it had, plus its share of the difference
 * between their plans. So an upgrade on the last day buys one day of the larger allowance, however it is reached.
 */
export function allowanceAfterChange(before: Allowance, ofPlan: number, share: Share): number {
  const allowance = plus(fraction(before.ofPeriod), scaled(fraction(ofPlan - before.ofPlan), share))
  return Math.max(0, Number(truncated(allowance)))
}
