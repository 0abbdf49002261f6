import { z } from "zod"
import { namedAggregation, snapshotFacts } from "../digests/digest"
import { propertyFilter } from "../input"
import type { PropertyFilter } from "../input"
import { FixedLine } from "./charges"
import type { Charges } from "./charges"
import { Pricing } from "./pricing"
import { Aggregation, filterOrNull, SUM } from "../events/selection"
import type { Measure, Selection } from "../events/selection"
import type { FrozenTerms } from "./terms"
import type { Window } from "../time"
import { chargesOfVersion1 } from "./version-1"

export { totalOf } from "./charges"

/** A period keeps the version of the rules that it was opened under. */
export type Rules = { version?: 1; terms: FrozenTerms }

export type RatedPeriod = Window & Rules & { id: string; subject: string }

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

/** What a whole period comes to. It needs no more than `totals[i]`, the total of `terms.rates[i]`. */
export function chargesOf(rules: Rules, totals: bigint[]): Charges {
  switch (rules.version) {
    case undefined:
    case 1:
      return chargesOfVersion1(rules.terms, totals)
  }
}

/** The lines of a whole period. `measures[i]` is what `selections[i]` came to. */
export function linesOf(rules: Rules, selections: LineSelection[], measures: Measure[]): Line[] {
  const { before, rates, after } = chargesOf(
    rules,
    measures.map(({ total }) => total),
  )
  const usage = selections.flatMap((selection, index): UsageLine[] => {
    if (selection.rate === null && measures[index].eventCount === 0) return []
    const { total, eventCount, digest } = snapshotFacts(selection, measures[index])
    return [
      {
        type: "usage",
        meter: selection.meter,
        rate: selection.rate,
        where: selection.match,
        ...namedAggregation(selection),
        quantity: total,
        eventCount,
        usageDigest: digest,
        ...(selection.rate === null ? { amount: 0, pricing: null } : rates[selection.rate]),
      },
    ]
  })
  return [...before, ...usage, ...after]
}

export function rate(terms: FrozenTerms, selections: LineSelection[], measures: Measure[]): Line[] {
  return linesOf({ version: 1, terms }, selections, measures)
}
