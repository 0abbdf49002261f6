import type { PlanAssignment } from "../../../contracts/periods"
import { UsageError } from "../../../core/errors"
import type { Inputs } from "../../../core/rating/inputs"
import type { FrozenTerms } from "../../../core/rating/terms"
import type { Sql } from "../database/sql"
import { cutShort, earliestEnd } from "../periods/store"
import type { PeriodRow } from "../periods/store"

type Priced = { terms: FrozenTerms; interval: PlanAssignment["interval"] }

/** In half hours, over four years, so that twelve months make a year whichever month it is. */
const MEAN_LENGTH = { day: 48, week: 336, month: 1_461, year: 17_532 }

/** The base, and the least that a customer pays, for the same length of time on every plan. */
function fixedCosts({ terms, interval }: Priced): { base: number; least: number } {
  const base = (terms.baseAmount ?? 0) / MEAN_LENGTH[interval]
  return {
    base,
    least: Math.max(base, (terms.minimumAmount ?? 0) / MEAN_LENGTH[terms.usageInterval ?? interval]),
  }
}

/** A downgrade is charged to its scheduled end, or an hour on a large plan would buy all of its allowance. */
export function isDowngrade(old: Priced, next: Priced): boolean {
  const [before, after] = [fixedCosts(old), fixedCosts(next)]
  if (old.terms.currency.toLowerCase() !== next.terms.currency.toLowerCase()) return before.least > 0
  return after.base < before.base || after.least < before.least
}

function chargedUntil(inputs: Inputs, from: number, end: number): Inputs {
  const { share, advance } = inputs
  return {
    ...inputs,
    share: { ...share, ms: end - from },
    ...(advance && { advance: { ...advance, unusedMs: Date.parse(advance.endsAt) - end } }),
  }
}

/**
 * Ends a running period now, and returns when that is. `prorate` is the caller's wish, and `byDefault` decides
 * without one. A trial, and a period that was opened by hand, are whole cycles however short.
 */
export function endNow(
  transaction: Sql,
  period: PeriodRow,
  now: number,
  { prorate, byDefault }: { prorate: boolean | undefined; byDefault: boolean },
): Promise<number> {
  const { id, from, inputs, assignment, trial } = period
  if (prorate && !inputs) {
    throw new UsageError(
      "not_allowed",
      `prorate: period ${id} was opened by release 0.1.0, whose rules charge it in full. Later periods can be prorated.`,
    )
  }
  const isProrated = (prorate ?? byDefault) && inputs && assignment && !trial
  const charged = isProrated ? chargedUntil(inputs, from, earliestEnd(period, now)) : inputs
  return cutShort(transaction, { ...period, inputs: charged }, now)
}
