import { totalOf } from "../../core/rating/charges"
import { wholeShare } from "../../core/rating/inputs"
import type { Inputs } from "../../core/rating/inputs"
import type { PreviewLine } from "../../core/rating/rating"
import { aggregationOf } from "../../core/rating/terms"
import type { FrozenTerms } from "../../core/rating/terms"
import { chargesOfVersion2 } from "../../core/rating/version-2"
import type { Rated } from "../components/period/arithmetic"
import { DAY_MS, iso } from "./time"

const DAYS = { day: 1, week: 7, month: 30, year: 365 }

/** One whole period with `quantities[i]` on `terms.rates[i]`, priced by the function that prices real ones. */
export function sampleBill(terms: FrozenTerms, quantities: number[]): Rated {
  const { rates = [], included, baseAmount, currency } = terms
  const share = wholeShare(DAYS[terms.usageInterval ?? terms.interval ?? "month"] * DAY_MS)
  const inputs: Inputs = { share }
  if (terms.baseTiming === "advance") inputs.advance = { ...share, unusedMs: 0, endsAt: iso(share.ms) }
  if (included) {
    const offer = { creditId: "included", effectiveAt: iso(0), expiresAt: null, paid: false, voids: [] }
    inputs.credits = { offers: [{ ...offer, amount: included.amount }], cuts: [] }
  }
  const totals = rates.map(({ meter }, index) => {
    const isOverTime = aggregationOf(terms, meter).aggregation === "time_weighted"
    return BigInt(quantities[index]) * BigInt(isOverTime ? share.ms : 1)
  })
  const charges = chargesOfVersion2(terms, inputs, totals)
  const lines: PreviewLine[] = [
    // A base in advance has a result of its own, which the sample shows on the same bill.
    ...(inputs.advance && baseAmount ? [{ type: "base" as const, amount: baseAmount }] : charges.before),
    ...rates.map(({ meter, where = null }, rate) => ({
      type: "usage" as const,
      meter,
      rate,
      where,
      quantity: quantities[rate],
      eventCount: Math.sign(quantities[rate]),
      ...charges.rates[rate],
    })),
    ...charges.after,
  ]
  return { currency, terms, inputs, lines, total: totalOf(lines) }
}
