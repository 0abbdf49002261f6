import { drawCredits } from "../credits/draws"
import { exactNumber } from "../numbers"
import { totalOf } from "./charges"
import type { Charges, FixedLine } from "./charges"
import { fraction, minus, plus, times, truncated, ZERO } from "./fraction"
import type { Fraction } from "./fraction"
import { prorated } from "./inputs"
import type { Inputs } from "./inputs"
import { amountOfRate } from "./rate-amount"
import { aggregationOf } from "./terms"
import type { FrozenTerms } from "./terms"

/** What credits and spend limits see of a period, in minor units. */
export type Cost = { exact: Fraction; whole: number }

function discountOn(terms: FrozenTerms, amount: Fraction): Fraction {
  return times(amount, fraction(Math.round((terms.discountPercent ?? 0) * 100), 10_000))
}

/** Usage lines with their rounding are their exact sum, truncated once. The discount is taken from that. */
function inWholeUnits(terms: FrozenTerms, exact: Fraction): { usage: number; discount: number } {
  const usage = exactNumber(truncated(exact), "The period's amount")
  return { usage, discount: Number(truncated(discountOn(terms, fraction(usage)))) }
}

/** What one rate adds to the cost, before the discount. Only a sum adds anything. */
export function costOfRate(terms: FrozenTerms, inputs: Inputs, index: number, total: bigint): Fraction {
  const isSum = aggregationOf(terms, terms.rates![index].meter).aggregation === "sum"
  return isSum ? amountOfRate(terms, inputs, index, total).exact : ZERO
}

export function lessDiscount(terms: FrozenTerms, exact: Fraction): Cost {
  const { usage, discount } = inWholeUnits(terms, exact)
  return { exact: minus(exact, discountOn(terms, exact)), whole: usage - discount }
}

/** A period's sum lines with their rounding, less their discount. Other rates' totals are not read. */
export function costOf(terms: FrozenTerms, inputs: Inputs, totals: bigint[]): Cost {
  const amounts = (terms.rates ?? []).map((_, index) => costOfRate(terms, inputs, index, totals[index]))
  return lessDiscount(terms, amounts.reduce(plus, ZERO))
}

/** `billed` is the closing result's line. `counted` goes toward the minimum, whenever it was billed. */
export function baseOf(terms: FrozenTerms, { share, advance }: Inputs): { billed: number; counted: number } {
  if (!advance) {
    const due = prorated(terms.baseAmount, share)
    return { billed: due, counted: due }
  }
  const due = prorated(terms.baseAmount, { ms: advance.ms - advance.unusedMs, cycleMs: advance.cycleMs })
  // A year's base is no part of any one month's bill.
  return { billed: due - prorated(terms.baseAmount, advance), counted: terms.usageInterval ? 0 : due }
}

const lineIfAny = (type: FixedLine["type"], amount: number): FixedLine[] =>
  amount === 0 ? [] : [{ type, amount }]

export function chargesOfVersion2(
  terms: FrozenTerms,
  inputs: Inputs,
  totals: bigint[],
  from?: number,
): Charges {
  const base = baseOf(terms, inputs)
  const amounts = (terms.rates ?? []).map((_, index) =>
    amountOfRate(terms, inputs, index, totals[index], from),
  )
  const rates = amounts.map((amount) => amount.explain())
  const { usage, discount } = inWholeUnits(
    terms,
    amounts.reduce((rest, { exact }) => plus(rest, exact), ZERO),
  )
  const shortfall = prorated(terms.minimumAmount, inputs.share) - (base.counted + usage - discount)
  return {
    before: lineIfAny("base", base.billed),
    rates,
    after: [
      ...lineIfAny("rounding", usage - totalOf(rates)),
      ...lineIfAny("discount", -discount),
      ...lineIfAny("minimum", Math.max(0, shortfall)),
      ...(inputs.credits
        ? drawCredits(inputs.credits, costOf(terms, inputs, totals).whole, terms.prepaid === true).lines
        : []),
    ],
  }
}
