import { z } from "zod"
import { namedAggregation, snapshotFacts } from "../digests/digest"
import { propertyFilter } from "../input"
import type { PropertyFilter } from "../input"
import { exactNumber, sum } from "../numbers"
import { price, Pricing } from "./pricing"
import { Aggregation, filterOrNull, SUM } from "../events/selection"
import type { Measure, Selection } from "../events/selection"
import type { FrozenTerms } from "./terms"
import type { Window } from "../time"

export type RatedPeriod = Window & { id: string; subject: string; terms: FrozenTerms }

export const UsageLine = Aggregation.partial().extend({
  type: z.literal("usage"),
  meter: z.string(),
  rate: z.int().nullable().describe("The index in `terms.rates`, or null for usage that no rate prices."),
  where: propertyFilter.nullable(),
  quantity: z.int(),
  eventCount: z.int(),
  usageDigest: z.string(),
  amount: z.int(),
  pricing: Pricing.nullable(),
  cumulative: z
    .object({ quantity: z.int(), eventCount: z.int(), amount: z.int() })
    .optional()
    .describe("In an adjustment: the whole period's figures, which `pricing` and `usageDigest` describe."),
})
export type UsageLine = z.infer<typeof UsageLine>

export const FixedLine = z.object({ type: z.enum(["base", "minimum"]), amount: z.int() })
export type FixedLine = z.infer<typeof FixedLine>

export const Line = z.union([UsageLine, FixedLine])
export type Line = z.infer<typeof Line>

export type LineSelection = Selection & { subject: string; rate: number | null }

/** Tells a line from the others of its period, in every revision. */
export function lineId(line: FixedLine | { meter: string; rate: number | null }): string {
  if (!("meter" in line)) return line.type
  return line.rate === null ? `unpriced:${line.meter}` : `rate:${line.rate}`
}

/** Splits a period's events into its lines: each is in exactly one, that of the first rate it matches. */
export function lineSelections(period: RatedPeriod, metersWithEvents: string[]): LineSelection[] {
  const { subject, from, to, terms } = period
  const rates = terms.rates ?? []
  const filtersBefore = (meter: string, end: number): (PropertyFilter | null)[] =>
    rates.slice(0, end).flatMap((rate) => (rate.meter === meter ? [filterOrNull(rate.where)] : []))
  const selection = (meter: string, rate: number | null): LineSelection => ({
    meter,
    subject,
    from,
    to,
    ...(terms.meters && Object.hasOwn(terms.meters, meter) ? terms.meters[meter] : SUM),
    rate,
    match: rate === null ? null : filterOrNull(rates[rate].where),
    except: filtersBefore(meter, rate ?? rates.length).filter((filter) => filter !== null),
  })
  const notFullyPriced = [...new Set(metersWithEvents)]
    .filter((meter) => !filtersBefore(meter, rates.length).includes(null))
    .sort()
  return [
    ...rates.map((rate, index) => selection(rate.meter, index)),
    ...notFullyPriced.map((meter) => selection(meter, null)),
  ]
}

export function totalOf(lines: { amount: number }[]): number {
  return exactNumber(sum(lines.map((line) => line.amount)), "The period's amount")
}

/** The one rating of a whole period. `measures[i]` is what `selections[i]` came to. */
export function rate(terms: FrozenTerms, selections: LineSelection[], measures: Measure[]): Line[] {
  const lines: Line[] = terms.baseAmount ? [{ type: "base", amount: terms.baseAmount }] : []
  selections.forEach((selection, index) => {
    if (selection.rate === null && measures[index].eventCount === 0) return
    const { total, eventCount, digest } = snapshotFacts(selection, measures[index])
    lines.push({
      type: "usage",
      meter: selection.meter,
      rate: selection.rate,
      where: selection.match,
      ...namedAggregation(selection),
      quantity: total,
      eventCount,
      usageDigest: digest,
      ...(selection.rate === null
        ? { amount: 0, pricing: null }
        : price(terms.rates![selection.rate], total)),
    })
  })
  const shortfall = (terms.minimumAmount ?? 0) - totalOf(lines)
  return shortfall > 0 ? [...lines, { type: "minimum", amount: shortfall }] : lines
}
