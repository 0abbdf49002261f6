import { matches } from "../events/selection"
import { parseStored } from "../json"
import { minus, plus, ZERO } from "../rating/fraction"
import type { Fraction } from "../rating/fraction"
import type { FrozenTerms } from "../rating/terms"
import { costOfRate, lessDiscount } from "../rating/version-2"
import type { Cost } from "../rating/version-2"
import type { CreditedPeriod } from "./stretches"

/** Usage that is not in the log yet. `properties` is canonical JSON, or empty. */
export type Use = { meter: string; quantity: number; properties: string }

/** The index of the rate that prices `use` at `instant`, or -1. */
export function rateOf({ rates = [] }: FrozenTerms, use: Use, instant: number): number {
  const properties = parseStored(use.properties)
  return rates.findIndex(
    ({ meter, where, from }) =>
      meter === use.meter && (!where || matches(properties, where)) && (!from || Date.parse(from) <= instant),
  )
}

/** `costOf` for totals that change a few rates at a time: it prices only those again. It is immutable. */
export class RunningCost {
  readonly cost: Cost

  private constructor(
    private readonly period: CreditedPeriod,
    private readonly totals: bigint[],
    private readonly amounts: Fraction[],
    private readonly sum: Fraction,
  ) {
    this.cost = lessDiscount(period.terms, sum)
  }

  static of(period: CreditedPeriod, totals: bigint[]): RunningCost {
    const amounts = totals.map((total, rate) => costOfRate(period.terms, period.inputs, rate, total))
    return new RunningCost(period, totals, amounts, amounts.reduce(plus, ZERO))
  }

  with(uses: Use[], instant: number): RunningCost {
    if (uses.length === 0) return this
    const { terms, inputs } = this.period
    const [totals, amounts] = [this.totals.slice(), this.amounts.slice()]
    let { sum } = this
    for (const use of uses) {
      const rate = rateOf(terms, use, instant)
      if (rate < 0) continue
      totals[rate] += BigInt(use.quantity)
      const amount = costOfRate(terms, inputs, rate, totals[rate])
      sum = plus(sum, minus(amount, amounts[rate]))
      amounts[rate] = amount
    }
    return new RunningCost(this.period, totals, amounts, sum)
  }
}
