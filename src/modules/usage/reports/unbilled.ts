import type { UnbilledUsage } from "../../../contracts/overview"
import type { Selection } from "../../../core/events/selection"
import { lineSelections } from "../../../core/rating/rating"
import { gapsIn } from "../../../core/time"
import type { Window } from "../../../core/time"
import type { Context } from "../context"
import { totalBills } from "../log/lines"
import { selectionOf } from "../log/selection"
import type { PeriodSpan } from "../periods/search"
import { coverageOf } from "../subscriptions/coverage"

const SUBJECTS_AT_ONCE = 1_000

export type SubjectEvents = { subject: string; eventCount: number }
export type Unbilled = SubjectEvents & Pick<UnbilledUsage, "reason">

/** A stretch of a subject's month. Its lines with no rate hold what no bill takes in there. */
type Part = { reason: Unbilled["reason"]; lines: (Selection & { rate: number | null })[] }

const isUnpriced = ({ rate }: Part["lines"][number]): boolean => rate === null

function partsOf(
  { options, plans }: Context,
  meter: string,
  subject: string,
  month: Window,
  covered: PeriodSpan[],
): Part[] {
  const all = (window: Window): Part["lines"] => [
    { ...selectionOf(options, { ...window, meter, subject }), rate: null },
  ]
  const linesIn = (period: PeriodSpan): Part["lines"] => {
    const terms = period.terms ?? plans.lastRead.defaultTerms
    if (!terms) return all(period)
    return lineSelections({ ...period, id: "", subject, terms }, [meter]).filter(
      (line) => line.meter === meter,
    )
  }
  return [
    ...gapsIn(month, covered).map((gap): Part => ({ reason: "no_period", lines: all(gap) })),
    ...covered.map((period): Part => ({ reason: "no_rate", lines: linesIn(period) })),
  ]
}

/** How many of each subject's events on `meter` fall in no period, or in one that has no rate for them. */
export async function findUnbilled(
  context: Context,
  meter: string,
  month: Window,
  used: SubjectEvents[],
): Promise<Unbilled[]> {
  const sql = context.database.reads
  const found: Unbilled[] = []
  for (let start = 0; start < used.length; start += SUBJECTS_AT_ONCE) {
    const batch = used.slice(start, start + SUBJECTS_AT_ONCE)
    const covered = await coverageOf(
      sql,
      batch.map(({ subject }) => subject),
      month,
    )
    const asked: { lines: Part["lines"]; tally: Unbilled }[] = []

    batch.forEach(({ subject, eventCount }, index) => {
      const parts = partsOf(
        context,
        meter,
        subject,
        month,
        covered[index].filter(({ erased }) => !erased),
      )
      // Most subjects' months are all of one kind, and then the count is known already.
      if (parts.every(({ reason, lines }) => reason === parts[0].reason && lines.every(isUnpriced))) {
        found.push({ subject, reason: parts[0].reason, eventCount })
        return
      }
      const tallies = new Map(parts.map(({ reason }) => [reason, { subject, reason, eventCount: 0 }]))
      for (const { reason, lines } of parts) {
        if (lines.some(isUnpriced)) asked.push({ lines, tally: tallies.get(reason)! })
      }
    })
    if (asked.length === 0) continue

    const totals = await totalBills(
      sql,
      context.log,
      asked.map(({ lines }) => lines),
    )
    asked.forEach(({ lines, tally }, index) => {
      const unpriced = totals[index].filter((_, line) => isUnpriced(lines[line]))
      for (const { eventCount } of unpriced) tally.eventCount += eventCount
    })
    found.push(...new Set(asked.map(({ tally }) => tally).filter(({ eventCount }) => eventCount > 0)))
  }
  return found
}
