import { z } from "zod"
import { decodeCursor, pageOf } from "../../../contracts/paging"
import type { listPeriodsSchema, PlanAssignment } from "../../../contracts/periods"
import { name } from "../../../core/input"
import type { Window } from "../../../core/time"
import type { Sql } from "../database/sql"
import { selectPeriods } from "./store"
import type { PeriodRow } from "./store"

export type PeriodRef = Pick<PeriodRow, "id" | "subject">

/** The latest start first. */
export async function listPeriods(
  sql: Sql,
  { subject, status, invoiced, limit, cursor }: z.output<typeof listPeriodsSchema>,
): Promise<{ rows: PeriodRow[]; nextCursor: string | null }> {
  const before = decodeCursor(z.tuple([z.int(), name]), cursor)
  const found = await selectPeriods(
    sql,
    `where ($1::text is null or subject_id = (select usage_subject_id($1)))
       and ($2::boolean is null or (closed_ms is null) = $2)
       and ($6::boolean is null or closed_ms is not null and (uninvoiced = 0) = $6)
       and ($3::bigint is null or (from_ms, id) < ($3, $4))
     order by from_ms desc, id desc limit $5`,
    [subject, status && status === "open", before?.[0], before?.[1], limit + 1, invoiced],
  )
  return pageOf(found, limit, ({ from, id }) => [from, id])
}

/** Each has a partial index. A close is due if the period ended by `$1`, an adjustment if there was none since. */
const DUE = {
  close: "closed_ms is null and choice is not null and to_ms <= $1",
  adjust: "closed_ms is not null and late_sequence is not null and coalesce(adjusted_ms, 0) <= $1",
}

export type DueWork = keyof typeof DUE

export async function* duePeriods(
  sql: Sql,
  work: DueWork,
  by: number,
  size: number,
): AsyncGenerator<PeriodRef[]> {
  for (let after = { to: 0, id: "" }; ;) {
    const due = await sql.query<PeriodRef & { to: number }>(
      `select id, to_ms as "to", (select name from usage_subject where id = subject_id) as subject
       from usage_period where ${DUE[work]} and (to_ms, id) > ($2, $3) order by to_ms, id limit $4`,
      [by, after.to, after.id, size],
    )
    if (due.length === 0) return
    yield due
    after = due[due.length - 1]
  }
}

export type PeriodSpan = Pick<PeriodRow, "from" | "to" | "assignment" | "terms" | "erased">

/** For each subject, its periods that overlap `window`, in order. */
export async function periodsOverlapping(
  sql: Sql,
  subjects: string[],
  window: Window,
): Promise<PeriodSpan[][]> {
  const rows = await sql.query<{ periods: PeriodSpan[] }>(
    `select to_json(array(
       select json_build_object('from', from_ms, 'to', to_ms, 'assignment', choice, 'terms', terms, 'erased', erased)
       from usage_period where subject_id = found and to_ms > $2 and from_ms < $3 order by from_ms)) as periods
     from (select usage_subject_id(subject) as found from unnest($1::text[]) as subject offset 0) s`,
    [subjects, window.from, window.to],
  )
  return rows.map(({ periods }) => periods)
}

/** The overrides of all periods that have not ended. */
export async function runningOverrides(sql: Sql): Promise<Pick<PlanAssignment, "overrides">[]> {
  return sql.query(
    `select distinct choice::jsonb -> 'overrides' as overrides from usage_period
     where to_ms > (select usage_now()) and closed_ms is null and choice is not null`,
  )
}
