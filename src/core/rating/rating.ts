import { z } from "zod"
import { CreditLine } from "../credits/draws"
import { namedAggregation, snapshotFacts } from "../digests/digest"
import { Aggregation } from "../events/selection"
import type { Measure } from "../events/selection"
import { propertyFilter } from "../input"
import { Carried, carriedFacts } from "../levels/carried"
import { exactNumber } from "../numbers"
import { instant } from "../output"
import { iso } from "../time"
import type { Window } from "../time"
import { FixedLine } from "./charges"
import type { Charges } from "./charges"
import type { Inputs } from "./inputs"
import { Pricing } from "./pricing"
import type { LineSelection } from "./selections"
import type { FrozenTerms } from "./terms"
import { chargesOfVersion1 } from "./version-1"
import { chargesOfVersion2 } from "./version-2"

export { totalOf } from "./charges"
export { lineSelections } from "./selections"
export type { LineSelection } from "./selections"

/** A period keeps the version of the rules that it was opened under. */
export type Rules = { terms: FrozenTerms } & ({ version: 1; inputs?: never } | { version: 2; inputs: Inputs })

export type RatedPeriod = Window & Rules & { id: string; subject: string }

/** In the order in which a bill's lines are worked out. */
export const LINE_TYPES = ["base", "usage", "rounding", "discount", "minimum", "credit"] as const

export const UsageLine = Aggregation.partial().extend({
  type: z.literal("usage"),
  meter: z.string(),
  rate: z.int().nullable().describe("The index in `terms.rates`, or null for usage that no rate prices."),
  where: propertyFilter.nullable(),
  from: instant.optional().describe("Where it starts after its period does, because a rate was added then."),
  quantity: z.int(),
  eventCount: z.int(),
  ...Carried.shape,
  usageDigest: z.string(),
  amount: z.int(),
  pricing: Pricing.nullable(),
  cumulative: z
    .object({ quantity: z.int(), eventCount: z.int(), amount: z.int() })
    .optional()
    .describe("In an adjustment: the whole period's figures, which `pricing` and `usageDigest` describe."),
})
export type UsageLine = z.infer<typeof UsageLine>

export const Line = z.union([UsageLine, FixedLine, CreditLine])
export type Line = z.infer<typeof Line>

/** A line of an amount so far. It has no digest, since that would mean reading every event. */
export const PreviewUsageLine = UsageLine.omit({ usageDigest: true })
export type PreviewUsageLine = z.infer<typeof PreviewUsageLine>

export const PreviewLine = z.union([PreviewUsageLine, FixedLine, CreditLine])
export type PreviewLine = z.infer<typeof PreviewLine>

/** Tells a line from the others of its period, in every revision. */
export function lineId(line: Line): string {
  if (line.type === "credit") return `credit:${line.creditId}`
  if (line.type !== "usage") return line.type
  return line.rate === null ? `unpriced:${line.from ?? ""}:${line.meter}` : `rate:${line.rate}`
}

/** Statements and orders leave such a line out. */
export function isBlank(line: PreviewLine): boolean {
  return line.type === "usage" && line.eventCount === 0 && line.amount === 0
}

/** A rate always has its line. Usage that no rate prices has one only where there are events. */
export function hasLine({ rate }: LineSelection, { eventCount }: Pick<Measure, "eventCount">): boolean {
  return rate !== null || eventCount > 0
}

/** A level over time is priced by its exact integral, so that it is divided only once. */
export function pricedTotal({ total, integral }: Pick<Measure, "total" | "integral">): bigint {
  return integral ?? total
}

/** What a whole period comes to. It needs no more than `totals[i]`, the total of `terms.rates[i]`. */
export function chargesOf(rules: Rules & Partial<Pick<Window, "from">>, totals: bigint[]): Charges {
  switch (rules.version) {
    case 1:
      return chargesOfVersion1(rules.terms, totals)
    case 2:
      return chargesOfVersion2(rules.terms, rules.inputs, totals, rules.from)
  }
}

/** The lines of a whole period, without digests. `measures[i]` is what `selections[i]` came to. */
export function previewLinesOf(
  period: Rules & Pick<Window, "from">,
  selections: LineSelection[],
  measures: Pick<Measure, "total" | "eventCount" | "integral" | "openings">[],
): PreviewLine[] {
  const { before, rates, after } = chargesOf(
    period,
    // Version 1 knows no units of time, so it prices the mean level.
    measures.map((measure) => (period.version === 1 ? measure.total : pricedTotal(measure))),
  )
  const usage = selections.flatMap((selection, index): PreviewUsageLine[] => {
    if (!hasLine(selection, measures[index])) return []
    const { total, eventCount } = measures[index]
    return [
      {
        type: "usage",
        meter: selection.meter,
        rate: selection.rate,
        where: selection.match,
        ...(selection.from > period.from && { from: iso(selection.from) }),
        ...namedAggregation(selection),
        quantity: exactNumber(total, `The total of "${selection.meter}"`),
        eventCount,
        ...carriedFacts(selection, measures[index]),
        ...(selection.rate === null ? { amount: 0, pricing: null } : rates[selection.rate]),
      },
    ]
  })
  return [...before, ...usage, ...after]
}

/** The same lines as a result holds them, each with the digest of its events. */
export function linesOf(
  period: Rules & Pick<Window, "from">,
  selections: LineSelection[],
  measures: Measure[],
): Line[] {
  const digests = selections
    .flatMap((selection, index) =>
      hasLine(selection, measures[index]) ? snapshotFacts(selection, measures[index]).digest : [],
    )
    .values()
  return previewLinesOf(period, selections, measures).map((line) =>
    line.type === "usage" ? { ...line, usageDigest: digests.next().value! } : line,
  )
}
