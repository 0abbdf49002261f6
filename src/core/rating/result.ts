import { z } from "zod"
import { digestOf } from "../digests/digest"
import { idOf } from "../events/key"
import { instant } from "../output"
import { Line, lineId, totalOf } from "./rating"
import type { RatedPeriod, UsageLine } from "./rating"
import { FrozenTerms } from "./terms"
import { iso, isoOfEdge } from "../time"

export const PeriodResult = z.object({
  id: z.string(),
  version: z.literal(1),
  periodId: z.string(),
  revision: z.int().describe("0 for the close; 1, 2, … for adjustments."),
  subject: z.string(),
  from: instant,
  to: instant,
  currency: z.string(),
  terms: FrozenTerms,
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
  const billedFor = (line: Line): Line[] => billed.filter((other) => lineId(other) === lineId(line))
  // A top-up to the minimum that later usage made needless is taken back.
  const lines: Line[] = whole.some((line) => line.type === "minimum")
    ? whole
    : [...whole, { type: "minimum", amount: 0 }]
  return lines.flatMap((line): Line[] => {
    const amount = line.amount - totalOf(billedFor(line))
    if (line.type !== "usage") return amount === 0 ? [] : [{ ...line, amount }]
    const less = (field: "quantity" | "eventCount"): number =>
      usageLines(billedFor(line)).reduce((rest, other) => rest - other[field], line[field])
    const cumulative = { quantity: line.quantity, eventCount: line.eventCount, amount: line.amount }
    return [{ ...line, quantity: less("quantity"), eventCount: less("eventCount"), amount, cumulative }]
  })
}

/** The next result of a period: its lines as rated whole, less all that `earlier` results billed. */
export function nextResult(
  period: RatedPeriod,
  whole: Line[],
  earlier: PeriodResult[],
  closedAt: string,
): PeriodResult {
  const lines = earlier.length === 0 ? whole : lessEarlier(whole, earlier)
  const result = {
    id: idOf("ures", period.id, earlier.length),
    version: period.version ?? 1,
    periodId: period.id,
    revision: earlier.length,
    subject: period.subject,
    from: isoOfEdge(period.from),
    to: isoOfEdge(period.to),
    currency: period.terms.currency,
    terms: period.terms,
    lines,
    total: totalOf(lines),
    closedAt,
  }
  return Object.assign(result, { digest: digestOf("uper", result) })
}

export function hasOwnDigest({ digest, ...result }: PeriodResult): boolean {
  return digest === digestOf("uper", result)
}

/** The period as a result describes it, which is all that checking the result may rely on. */
export function periodOf(result: PeriodResult): RatedPeriod {
  const { periodId: id, subject, terms } = result
  return { id, subject, from: Date.parse(result.from), to: Date.parse(result.to), terms }
}

export function coverSameUsage(left: Line[], right: Line[]): boolean {
  const digests = (lines: Line[]): string =>
    usageLines(lines)
      .map((line) => line.usageDigest)
      .join()
  return digests(left) === digests(right)
}
