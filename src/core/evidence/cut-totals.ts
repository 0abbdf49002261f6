import { cutsOf, stretchesOf } from "../credits/offers"
import type { Offer } from "../credits/offers"
import { costsAtCuts, noUsage } from "../credits/stretches"
import type { Stretch } from "../credits/stretches"
import type { RatedPeriod } from "../rating/rating"

/** Adds up a file's events between the cuts of one result's credits, so that no stated cost is taken on trust. */
export class CutTotals {
  private readonly stretches: Stretch[]
  private current = 0

  constructor(
    period: RatedPeriod,
    private readonly offers: Offer[],
  ) {
    this.stretches = stretchesOf(period, cutsOf(period, offers)).map((window) => ({
      ...window,
      totals: noUsage(period.terms),
    }))
  }

  /** Each meter's events come in order of time, so the search goes on from the last one's stretch. */
  add(rate: number, { occurredAt, quantity }: { occurredAt: number; quantity: number }): void {
    if (occurredAt < this.stretches[this.current].from) this.current = 0
    while (occurredAt >= this.stretches[this.current].to) this.current++
    this.stretches[this.current].totals[rate] += BigInt(quantity)
  }

  /** The period with the cuts that these events give. */
  appliedTo(period: RatedPeriod): RatedPeriod {
    if (!period.inputs) return period
    const credits = { offers: this.offers, cuts: costsAtCuts(period, this.stretches) }
    return { ...period, inputs: { ...period.inputs, credits } }
  }
}
