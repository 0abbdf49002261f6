import type { Inputs } from "../rating/inputs"
import type { Window } from "../time"
import type { CreditEntry } from "./book"

export const INCLUDED_PREFIX = "uinc_"

/** `scheduledTo` is the end that it had before any cut. */
export type IncludingPeriod = Window & { id: string; scheduledTo: number; currency: string; inputs: Inputs }

const idOfCredit = ({ id }: IncludingPeriod): string => id.replace(/^uprd_/, INCLUDED_PREFIX)

/**
 * The credits that come with these periods, which are in order of time and all have `inputs.included`. They are
 * derived and never stored, so none can be missed or given twice.
 */
export function includedCredits(periods: IncludingPeriod[]): CreditEntry[] {
  const takenOverAt = new Map<IncludingPeriod, number>()
  const predecessors = periods.map((period, index) => {
    if (!period.inputs.prior) return []
    const cycleFrom = Date.parse(period.inputs.prior.from)
    const earlier = periods
      .slice(0, index)
      .filter(({ from, currency }) => from >= cycleFrom && currency === period.currency)
    for (const one of earlier) takenOverAt.getOrInsert(one, period.from)
    return earlier
  })

  return periods.map((period, index) => {
    const { amount, rollsOverUntil } = period.inputs.included!
    const expiresAt = rollsOverUntil ? Date.parse(rollsOverUntil) : Math.max(period.scheduledTo, period.to)
    // An early end is a void and not an earlier expiry, which would reorder what the period has drawn already.
    const endsAt = rollsOverUntil ? (takenOverAt.get(period) ?? expiresAt) : period.to
    return {
      id: idOfCredit(period),
      source: "included",
      amount,
      currency: period.currency.toLowerCase(),
      paid: false,
      grantedAt: period.from,
      effectiveAt: period.from,
      expiresAt,
      voids: endsAt < expiresAt ? [{ at: endsAt, amount }] : [],
      follows: predecessors[index].map(idOfCredit),
    }
  })
}
