import type { Inputs } from "../rating/inputs"
import type { FrozenTerms } from "../rating/terms"
import { costOf } from "../rating/version-2"
import { iso } from "../time"
import type { Window } from "../time"
import type { CreditInputs } from "./offers"

/** A period of version 2. Credits reach no other. */
export type CreditedPeriod = Window & { terms: FrozenTerms; inputs: Inputs }

/** A part of a period between two cuts, and what each of the period's rates matches in it. */
export type Stretch = Window & { totals: bigint[] }

export function added(totals: bigint[], more: bigint[]): bigint[] {
  return totals.map((total, rate) => total + more[rate])
}

export function noUsage({ rates = [] }: FrozenTerms): bigint[] {
  return rates.map(() => 0n)
}

/** The cost so far at each cut. `stretches` begin with the period, and the last may be left out. */
export function costsAtCuts(period: CreditedPeriod, stretches: Stretch[]): CreditInputs["cuts"] {
  let soFar = noUsage(period.terms)
  return stretches
    .filter(({ to }) => to < period.to)
    .map(({ to, totals }) => {
      soFar = added(soFar, totals)
      return { at: iso(to), cost: costOf(period.terms, period.inputs, soFar).whole }
    })
}
