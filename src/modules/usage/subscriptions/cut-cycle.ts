import { boundaryAfter } from "../../../core/calendar"
import type { Cycle } from "../../../core/calendar"
import { allowanceAfterChange, isWhole, NO_ALLOWANCE } from "../../../core/rating/inputs"
import type { Allowance, Inputs } from "../../../core/rating/inputs"
import { rateId } from "../../../core/rating/plan-versions"
import { aggregationOf } from "../../../core/rating/terms"
import type { FrozenTerms } from "../../../core/rating/terms"
import { iso } from "../../../core/time"
import type { Sql } from "../database/sql"
import { firstStillInCycle } from "../periods/search"
import { latestPeriod } from "../periods/store"
import type { Plans } from "../plans/plans"

/** What a period that was cut short hands to one that starts before its scheduled end. */
export type CutCycle = {
  /** The start of the usage that goes on counting. */
  usageFrom: number
  paysWholeBase: boolean
  allowances: (Allowance & { rate: string })[]
  included?: Allowance & { currency: string }
}

/** A period of version 1 has no inputs, and always pays its whole base. */
function paysWholeBase(terms: FrozenTerms | null, inputs: Inputs | null): boolean {
  if (!terms?.baseAmount) return false
  if (!inputs) return true
  return inputs.advance ? isWhole(inputs.advance) && inputs.advance.unusedMs === 0 : isWhole(inputs.share)
}

/** The cycle that a locked subject's next period starts in, if one is still running. A trial is no part of any. */
export async function cutCycleAt(
  sql: Sql,
  plans: Plans,
  subjectId: number,
  startsAt: number,
): Promise<CutCycle | undefined> {
  const last = await latestPeriod(sql, subjectId, { erased: false })
  if (!last || last.trial || last.quotaTo <= startsAt) return undefined
  const { inputs } = last
  const terms = plans.termsOfPeriod(last)
  const counted = inputs?.prior ? Date.parse(inputs.prior.from) : last.from
  return {
    // Usage stops counting when its own cycle is over, or a string of returns would never get a new allowance.
    usageFrom: await firstStillInCycle(sql, subjectId, counted, startsAt),
    paysWholeBase: paysWholeBase(terms, inputs),
    allowances: (terms?.rates ?? []).map((rate, index) => {
      const ofPlan = rate.includedUnits ?? 0
      return { rate: rateId(rate), ofPlan, ofPeriod: inputs?.includedUnits?.[index] ?? ofPlan }
    }),
    included: inputs?.included && {
      ofPlan: terms!.included?.amount ?? 0,
      ofPeriod: inputs.included.amount,
      currency: terms!.currency.toLowerCase(),
    },
  }
}

/** Adds what a new period's prices take from the part of its cycle that lies before it. */
export function withEarlierPart(terms: FrozenTerms, own: Inputs, cut: CutCycle | undefined): Inputs {
  const inputs = { ...own }
  const rates = terms.rates ?? []
  if (!isWhole(own.share) && rates.length > 0) {
    inputs.includedUnits = rates.map((rate) => {
      if (aggregationOf(terms, rate.meter).aggregation !== "sum") return null
      const before = cut?.allowances.find((old) => old.rate === rateId(rate)) ?? NO_ALLOWANCE
      return allowanceAfterChange(before, rate.includedUnits ?? 0, own.share)
    })
  }
  // Each rating measures the totals anew, since late events can change them.
  if (cut && !(cut.paysWholeBase && paysWholeBase(terms, own)))
    inputs.prior = { from: iso(cut.usageFrom), totals: [] }
  return inputs
}

/** Adds the credit that comes with a new period. After a change it follows the rule of `includedUnits`. */
export function withIncluded(
  { terms, inputs, to, trial }: { terms: FrozenTerms; inputs: Inputs; to: number; trial?: boolean },
  cycle: Cycle,
  cut: CutCycle | undefined,
): Inputs {
  const { amount: ofPlan = 0, periods = 1 } = terms.included ?? {}
  const before = cut?.included?.currency === terms.currency.toLowerCase() ? cut.included : NO_ALLOWANCE
  const amount = trial || isWhole(inputs.share) ? ofPlan : allowanceAfterChange(before, ofPlan, inputs.share)
  if (amount === 0) return inputs
  let until = to
  for (let lasted = 1; lasted < periods; lasted++)
    until = boundaryAfter({ ...cycle, interval: terms.usageInterval ?? cycle.interval }, until)
  return { ...inputs, included: { amount, ...(until > to && { rollsOverUntil: iso(until) }) } }
}
