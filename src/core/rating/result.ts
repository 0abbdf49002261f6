import { z } from "zod"
import { digestOf } from "../digests/digest"
import { idOf } from "../events/key"
import { instant } from "../output"
import { canonicalJson } from "../json"
import { Inputs, prorated } from "./inputs"
import type { Share } from "./inputs"
import { Line, LINE_TYPES, lineId, totalOf } from "./rating"
import type { RatedPeriod, UsageLine } from "./rating"
import { FrozenTerms } from "./terms"
import { iso, isoOfEdge } from "../time"
import type { Window } from "../time"

/** The revision of a base that is billed when its period opens. It is no part of any adjustment. */
export const IN_ADVANCE = -1

export const PeriodResult = z.object({
  id: z.string(),
  version: z.literal([1, 2]).describe("Of the rules that the period was opened under."),
  periodId: z.string(),
  revision: z.int().describe("-1 for a base billed in advance; 0 for the close; 1, 2, … for adjustments."),
  subject: z.string(),
  from: instant,
  to: instant,
  currency: z.string(),
  terms: FrozenTerms,
  inputs: Inputs.optional().describe("In version 2: what it was rated with from outside its period."),
  lines: z.array(Line),
  total: z.int(),
  closedAt: instant,
  digest: z.string(),
})
export type PeriodResult = z.infer<typeof PeriodResult>

export function periodIdOf(subject: string, startsAt: number): string {
  return idOf("uprd", subject, iso(startsAt))
}

export function usageLines(lines: Line[]): UsageLine[] {
  return lines.filter((line) => line.type === "usage")
}

function lessEarlier(whole: Line[], earlier: PeriodResult[]): Line[] {
  const billed = earlier.flatMap((result) => result.lines)
  const billedById = Map.groupBy(billed, lineId)
  const billedFor = (line: Line): Line[] => billedById.get(lineId(line)) ?? []
  // A line that later usage made needless, such as a top-up to the minimum, is taken back.
  const current = new Set(whole.map(lineId))
  const gone = new Map(
    billed
      .filter((line) => line.type !== "usage" && !current.has(lineId(line)))
      .map((line) => [lineId(line), { ...line, amount: 0 }]),
  )
  const lines = [...whole, ...gone.values()].sort(
    (left, right) => LINE_TYPES.indexOf(left.type) - LINE_TYPES.indexOf(right.type),
  )
  return lines.flatMap((line): Line[] => {
    const amount = line.amount - totalOf(billedFor(line))
    if (line.type !== "usage") return amount === 0 ? [] : [{ ...line, amount }]
    const less = (field: "quantity" | "eventCount"): number =>
      usageLines(billedFor(line)).reduce((rest, other) => rest - other[field], line[field])
    const cumulative = { quantity: line.quantity, eventCount: line.eventCount, amount: line.amount }
    return [{ ...line, quantity: less("quantity"), eventCount: less("eventCount"), amount, cumulative }]
  })
}

function resultOf(period: RatedPeriod, revision: number, lines: Line[], closedAt: string): PeriodResult {
  const result = {
    id: idOf("ures", period.id, revision),
    version: period.version,
    periodId: period.id,
    revision,
    subject: period.subject,
    from: isoOfEdge(period.from),
    to: isoOfEdge(period.to),
    currency: period.terms.currency,
    terms: period.terms,
    ...(period.inputs && { inputs: period.inputs }),
    lines,
    total: totalOf(lines),
    closedAt,
  }
  return Object.assign(result, { digest: digestOf("uper", result) })
}

/** The next result of a period: its lines as rated whole, less all that `earlier` results from its close on billed. */
export function nextResult(
  period: RatedPeriod,
  whole: Line[],
  earlier: PeriodResult[],
  closedAt: string,
): PeriodResult {
  return resultOf(
    period,
    earlier.length,
    earlier.length === 0 ? whole : lessEarlier(whole, earlier),
    closedAt,
  )
}

/** The base of `paid`, a window that starts with the period and is `share` of its cycle. */
export function advanceResult(
  paid: Window & Pick<RatedPeriod, "id" | "subject" | "terms">,
  share: Share,
  closedAt: string,
): PeriodResult {
  const { id, subject, from, to, terms } = paid
  const lines: Line[] = [{ type: "base", amount: prorated(terms.baseAmount, share) }]
  return resultOf(
    { id, subject, from, to, terms, version: 2, inputs: { share } },
    IN_ADVANCE,
    lines,
    closedAt,
  )
}

export function hasOwnDigest({ digest, ...result }: PeriodResult): boolean {
  return digest === digestOf("uper", result)
}

/** The period as a result describes it, which is all that checking the result may rely on. */
export function periodOf(result: PeriodResult): RatedPeriod {
  const { periodId: id, subject, terms } = result
  const period = { id, subject, from: Date.parse(result.from), to: Date.parse(result.to), terms }
  return result.version === 1 ? { ...period, version: 1 } : { ...period, version: 2, inputs: result.inputs! }
}

function coverSameUsage(left: Line[], right: Line[]): boolean {
  const digests = (lines: Line[]): string =>
    usageLines(lines)
      .map((line) => line.usageDigest)
      .join()
  return digests(left) === digests(right)
}

/**
 * Whether `results` cover these events and inputs, so that an adjustment would have nothing to say. The credits on
 * offer change with every other period's draws, so they count only where they change what this one draws.
 */
export function isUpToDate(results: PeriodResult[], { inputs }: RatedPeriod, lines: Line[]): boolean {
  const last = results[results.length - 1]
  const withoutCredits = (given?: Inputs): string => canonicalJson({ ...given, credits: null })
  return (
    coverSameUsage(lines, last.lines) &&
    withoutCredits(inputs) === withoutCredits(last.inputs) &&
    lessEarlier(lines, results).every(({ type }) => type !== "credit")
  )
}
