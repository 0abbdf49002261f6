import { lineSelections } from "../../../core/rating/rating"
import type { UnbilledUsage } from "../../../contracts/overview"
import type { Selection } from "../../../core/events/selection"
import type { FrozenTerms } from "../../../core/rating/terms"
import { ALL_TIME, gapsIn } from "../../../core/time"
import type { Window } from "../../../core/time"
import type { Context } from "../context"
import { defaultTerms } from "../plans/catalogue"
import { selectionOf } from "./reader"
import type { Sql } from "../log/sink"

const SUBJECTS_AT_ONCE = 1_000

export type SubjectEvents = { subject: string; eventCount: number }
export type Unbilled = SubjectEvents & Pick<UnbilledUsage, "reason">

type Covered = Window & { terms: FrozenTerms | null }

/** A stretch of a subject's month. `selection` is what no bill takes in there, if anything. */
type Part = { reason: Unbilled["reason"]; selection: Selection | undefined }

/** For each subject, what its periods cover of `month`, and what those that its subscription opens next will. */
async function coverage(sql: Sql, subjects: string[], month: Window): Promise<Covered[][]> {
  const rows = await sql.query<{ covered: Covered[] }>(
    `select to_json(array(
       select json_build_object('from', greatest(from_ms, $2), 'to', least(to_ms, $3), 'terms', terms) from (
         select from_ms, to_ms, terms from usage_period where subject_id = found and to_ms > $2 and not erased
         union all select next_ms, $4, terms from usage_subscription where subject_id = found) p
       where from_ms < $3 order by from_ms)) as covered
     from (select usage_subject_id(subject) as found from unnest($1::text[]) as subject offset 0) s`,
    [subjects, month.from, month.to, ALL_TIME.to],
  )
  return rows.map(({ covered }) => covered)
}

function partsOf(
  { options }: Context,
  meter: string,
  subject: string,
  month: Window,
  covered: Covered[],
): Part[] {
  const all = (window: Window): Selection => selectionOf(options, { ...window, meter, subject })
  const unpriced = (period: Covered): Selection | undefined => {
    const terms = period.terms ?? defaultTerms(options)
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
    const covered = await coverage(
      sql,
      batch.map(({ subject }) => subject),
      month,
    )
    const asked: { selection: Selection; tally: Unbilled }[] = []

    batch.forEach(({ subject, eventCount }, index) => {
      const parts = partsOf(context, meter, subject, month, covered[index])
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
    const measures = await context.sinks.measure(sql, selections, { fromRows: false })
    asked.forEach(({ tally }, index) => (tally.eventCount += measures[index].eventCount))
    found.push(...new Set(asked.map(({ tally }) => tally).filter(({ eventCount }) => eventCount > 0)))
  }
  return found
}
