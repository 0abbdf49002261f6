import type { Sql } from "../database/sql"

/** Removes the open periods that have not begun, and with `withoutTerms` those that nothing could price. */
export async function deleteUnbillable(
  sql: Sql,
  subjectId: number,
  now: number,
  withoutTerms: boolean,
): Promise<void> {
  await sql.query(
    `delete from usage_period where subject_id = $1 and closed_ms is null and (from_ms > $2 or (terms is null and $3))
       and not exists (select from usage_result where period_id = usage_period.id)`,
    [subjectId, now, withoutTerms],
  )
}

/** Moves a period's end later, and marks it for an adjustment. */
export async function stretchPeriod(sql: Sql, periodId: string, to: number): Promise<void> {
  await sql.query(
    "update usage_period set to_ms = $2, late_sequence = nextval('usage_sequence') where id = $1",
    [periodId, to],
  )
}

export async function markLastPeriods(sql: Sql, subjectId: number, now: number): Promise<void> {
  await sql.query("update usage_period set is_last = true where subject_id = $1 and to_ms > $2", [
    subjectId,
    now,
  ])
}

/** Results stay. A period that reached ahead ends at `cutoff`, so that the id can be billed again from then on. */
export async function erasePeriods(sql: Sql, subjectId: number, cutoff: number): Promise<void> {
  await sql.query(
    `with periods as (
       update usage_period set erased = true, to_ms = least(to_ms, greatest($2, from_ms + 1))
       where subject_id = $1 returning id)
     update usage_result_state set hours = null
     where result_id in (select id from usage_result where period_id = any (array(select id from periods)))`,
    [subjectId, cutoff],
  )
}
