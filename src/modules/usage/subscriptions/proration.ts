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
const HALF_HOUR_MS = 1_800_000

/** The base, and the least that a customer pays, for the same length of time on every plan. */
function fixedCosts({ terms, interval }: Priced): { base: number; least: number } {
  const base = (terms.baseAmount ?? 0) / MEAN_LENGTH[interval]
  return {
    base,
    least: Math.max(base, (terms.minimumAmount ?? 0) / MEAN_LENGTH[terms.usageInterval ?? interval]),
  }
}

/**
 * A downgrade is charged to its scheduled end, or an hour on a large plan would buy all of its allowance.
 * `unusedMs` is the time that is left of the old plan's cycle.
 */
export function isDowngrade(old: Priced, next: Priced, unusedMs: number): boolean {
  const [before, after] = [fixedCosts(old), fixedCosts(next)]
  if (old.terms.currency.toLowerCase() !== next.terms.currency.toLowerCase()) return before.least > 0
  if (after.base < before.base || after.least < before.least) return true
  // A shorter cycle may cost more per day and still be a cheap way out, since it can be cancelled sooner.
  const nextLength = MEAN_LENGTH[next.interval]
  const waived = (before.least * unusedMs) / HALF_HOUR_MS
  return nextLength < MEAN_LENGTH[old.interval] && after.least * nextLength < waived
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
 * without one. A period that was opened by hand is a whole cycle however short.
 */
export function endNow(
  transaction: Sql,
  period: PeriodRow,
  now: number,
  { prorate, byDefault }: { prorate: boolean | undefined; byDefault: boolean },
): Promise<number> {
  const { id, from, inputs, assignment } = period
  if (prorate && !inputs) {
    throw new UsageError(
      "not_allowed",
      `prorate: period ${id} was opened by release 0.1.0, whose rules charge it in full. Later periods can be prorated.`,
    )
  }
  const isProrated = (prorate ?? byDefault) && inputs && assignment
  const charged = isProrated ? chargedUntil(inputs, from, earliestEnd(period, now)) : inputs
  return cutShort(transaction, { ...period, inputs: charged }, now)
}
