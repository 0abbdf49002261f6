import type { UnbilledUsage } from "../../../contracts/overview"
import type { Selection } from "../../../core/events/selection"
import { lineSelections } from "../../../core/rating/rating"
import { gapsIn } from "../../../core/time"
import type { Window } from "../../../core/time"
import type { Context } from "../context"
import { selectionOf } from "../log/selection"
import type { PeriodSpan } from "../periods/search"
import { coverageOf } from "../subscriptions/coverage"

const SUBJECTS_AT_ONCE = 1_000

export type SubjectEvents = { subject: string; eventCount: number }
export type Unbilled = SubjectEvents & Pick<UnbilledUsage, "reason">

/** A stretch of a subject's month. `selection` is what no bill takes in there, if anything. */
type Part = { reason: Unbilled["reason"]; selection: Selection | undefined }

function partsOf(
  { options, plans }: Context,
  meter: string,
  subject: string,
  month: Window,
  covered: PeriodSpan[],
): Part[] {
  const all = (window: Window): Selection => selectionOf(options, { ...window, meter, subject })
  const unpriced = (period: PeriodSpan): Selection | undefined => {
    const terms = period.terms ?? plans.lastRead.defaultTerms
    if (!terms) return all(period)
    return lineSelections({ ...period, id: "", subject, terms }, [meter]).find(({ rate }) => rate === null)
  }
  return [
    ...gapsIn(month, covered).map((gap): Part => ({ reason: "no_period", selection: all(gap) })),
    ...covered.map((period): Part => ({ reason: "no_rate", selection: unpriced(period) })),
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
    const asked: { selection: Selection; tally: Unbilled }[] = []

    batch.forEach(({ subject, eventCount }, index) => {
      const parts = partsOf(
        context,
        meter,
        subject,
        month,
        covered[index].filter(({ erased }) => !erased),
      )
      // Most subjects' months are all of one kind, and then the count is known already.
      if (
        parts.every(({ reason, selection }) => reason === parts[0].reason && selection?.except.length === 0)
      ) {
        found.push({ subject, reason: parts[0].reason, eventCount })
        return
      }
      const tallies = new Map(parts.map(({ reason }) => [reason, { subject, reason, eventCount: 0 }]))
      for (const { reason, selection } of parts) {
        if (selection) asked.push({ selection, tally: tallies.get(reason)! })
      }
    })
    if (asked.length === 0) continue

    const selections = asked.map(({ selection }) => selection)
    const measures = await context.log.measure(sql, selections, { fromRows: false })
    asked.forEach(({ tally }, index) => (tally.eventCount += measures[index].eventCount))
    found.push(...new Set(asked.map(({ tally }) => tally).filter(({ eventCount }) => eventCount > 0)))
  }
  return found
}
