import { costOf } from "../rating/version-2"
import type { CreditBook } from "./book"
import { drawCredits } from "./draws"
import type { CreditInputs } from "./offers"
import { added, costsAtCuts, noUsage } from "./stretches"
import type { CreditedPeriod, Stretch } from "./stretches"

export type MeasuredPeriod = CreditedPeriod & { stretches: Stretch[] }

export type Replayed = { totals: bigint[]; cost: number; uncovered: number }

/** What the book offers a period. Entries after `now` are left out, for a balance as of then. */
export function creditInputsOf(book: CreditBook, period: MeasuredPeriod, now = Infinity): CreditInputs {
  const soFar = { from: period.from, to: Math.min(period.to, now + 1) }
  return { offers: book.offersTo(soFar, period.terms.currency), cuts: costsAtCuts(period, period.stretches) }
}

/** Rates a period as the log stands, and enters its draws in the book. Take a subject's periods in order of time. */
export function replay(book: CreditBook, period: MeasuredPeriod, now = Infinity): Replayed {
  const { terms, inputs, stretches } = period
  const totals = stretches.reduce((soFar, stretch) => added(soFar, stretch.totals), noUsage(terms))
  const cost = costOf(terms, inputs, totals).whole
  const { lines, uncovered } = drawCredits(creditInputsOf(book, period, now), cost, terms.prepaid === true)
  book.redraw(period, lines)
  return { totals, cost, uncovered }
}
