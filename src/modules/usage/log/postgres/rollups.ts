import type { RollupCheck } from "../../../../contracts/reading"
import { ALL_TIME, HOUR_MS, iso } from "../../../../core/time"
import type { Sql } from "../../database/sql"
import { checkCachedTotals } from "./cached-totals"

const HOURS_AT_ONCE = 500
const HASHING_BUDGET_MS = 20_000
const WHOLE_HOUR = `${ALL_TIME.from}, ${ALL_TIME.to}, ${Number.MAX_SAFE_INTEGER}, null, null`

/** Hashes the hours that have ended, so that no read has to. */
export async function hashFinishedHours(sql: Sql): Promise<void> {
  const deadline = performance.now() + HASHING_BUDGET_MS
  for (let hashed = HOURS_AT_ONCE; hashed === HOURS_AT_ONCE && performance.now() < deadline;) {
    const rows = await sql.query(
      `select from usage_measure((
         select json_agg(json_build_object('subject', (select name from usage_subject where id = subject_id),
           'meter', (select name from usage_meter where id = meter_id), 'from_ms', hour * 3600000::bigint,
           'to_ms', (hour + 1) * 3600000::bigint, 'before', $2::bigint, 'aggregation', 'sum'))
         from (select * from usage_hour where hash is null and hour < (select (usage_now() / 3600000)::integer)
               order by hour desc limit $1) unhashed
       ), false)`,
      [HOURS_AT_ONCE, Number.MAX_SAFE_INTEGER],
    )
    hashed = rows.length
  }
}

type WrongHour = { subject_id: number; meter_id: number; hour: number; subject: string; meter: string }

export async function checkRollups(
  sql: Sql,
  subjects: string[],
  repair: boolean,
): Promise<RollupCheck["wrong"]> {
  const wrong = await withoutJit<WrongHour>(
    sql,
    `with subjects as (select usage_subject_id(name) as subject_id from unnest($1::text[]) as name),
     logged as (
       select h.*
       from subjects s, usage_logged_meters(s.subject_id) as meter,
         usage_logged_hours(s.subject_id, meter, ${ALL_TIME.from}, ${ALL_TIME.to}) as logged_hour,
         usage_hash_hour(s.subject_id, meter, logged_hour, ${WHOLE_HOUR}) h)
     select subject_id, meter_id, hour, (select name from usage_subject where id = subject_id) as subject,
       (select name from usage_meter where id = meter_id) as meter
     from logged l full join (select * from usage_hour join subjects using (subject_id)) r using (subject_id, meter_id, hour)
     where (l.event_count, l.total, l.first_ms, l.last_ms, l.last_sequence, l.largest, l.hash, l.arrivals)
       is distinct from (r.event_count, r.total, r.first_ms, r.last_ms, r.last_sequence, r.largest, coalesce(r.hash, l.hash),
         case when r.hash is null then l.arrivals else r.arrivals end)
     order by 1, 2, 3`,
    [subjects],
  )
  if (repair && wrong.length > 0) await rebuild(sql, wrong)
  const wrongTotals = await checkCachedTotals(sql, subjects, repair)
  const byHour = new Map(
    [...wrong, ...wrongTotals].map((one) => [JSON.stringify([one.subject, one.meter, one.hour]), one]),
  )
  return [...byHour.values()].map(({ meter, subject, hour }) => ({
    meter,
    subject,
    hour: iso(hour * HOUR_MS),
  }))
}

function rebuild(sql: Sql, wrong: WrongHour[]): Promise<void> {
  const hours = "json_to_recordset($1) as w(subject_id integer, meter_id integer, hour integer)"
  const values = [JSON.stringify(wrong)]
  return sql.transaction(async (transaction) => {
    await transaction.query("set local jit = off")
    await transaction.query("select usage_lock_subjects($1)", [
      [...new Set(wrong.map(({ subject }) => subject))],
    ])
    await transaction.query(
      `delete from usage_hour where (subject_id, meter_id, hour) in (select * from ${hours})`,
      values,
    )
    await transaction.query(
      `insert into usage_hour select h.* from ${hours}, usage_hash_hour(w.subject_id, w.meter_id, w.hour, ${WHOLE_HOUR}) h`,
      values,
    )
  })
}

/** The planner overrates the cost of this query, and would spend a second compiling it. */
function withoutJit<Row>(sql: Sql, text: string, values: unknown[]): Promise<Row[]> {
  return sql.transaction(async (transaction) => {
    await transaction.query("set local jit = off")
    return transaction.query<Row>(text, values)
  })
}
