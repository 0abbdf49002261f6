import type { MeterFigures } from "../../../../contracts/overview"
import { DAY_MS, iso } from "../../../../core/time"
import type { Window } from "../../../../core/time"
import type { Sql } from "../../database/sql"

export const dayOf = (instant: number): string => iso(instant).slice(0, 10)

/** The `writer` of rows that have been folded. */
const NO_WRITER = 0

const ADD_TO_DAYS = `insert into usage_day as d (day, meter_id, writer, event_count, total)
  select day, meter_id, ${NO_WRITER}, sum(event_count), sum(total) from added group by 1, 2 order by 1, 2
  on conflict (day, meter_id, writer) do update set
    event_count = d.event_count + excluded.event_count, total = d.total + excluded.total`

/** Every meter with events in the Postgres log within whole UTC days, summed as of this moment. */
export async function readDays(sql: Sql, { from, to }: Window): Promise<Map<string, MeterFigures>> {
  const rows = await sql.query<{ meter: string; day: number; total: bigint; eventCount: number }>(
    `select name as meter, day, sum(total) as total, sum(event_count)::bigint as "eventCount"
     from usage_day join usage_meter m on m.id = meter_id
     where day >= $1 and day < $2 group by 1, 2 having sum(event_count) > 0 order by 2`,
    [from / DAY_MS, to / DAY_MS],
  )
  const meters = new Map<string, MeterFigures>()
  for (const { meter, day, total, eventCount } of rows) {
    const figures = meters.get(meter) ?? { total: "0", eventCount: 0, days: [] }
    figures.total = String(BigInt(figures.total) + total)
    figures.eventCount += eventCount
    figures.days.push({ day: dayOf(day * DAY_MS), total: String(total), eventCount })
    meters.set(meter, figures)
  }
  return meters
}

/** Merges the rows of connections that have ended, which no append is going to wait for. */
export async function foldDays(sql: Sql): Promise<void> {
  await sql.query(
    `with added as (
       delete from usage_day where ctid = any (array(
         select ctid from usage_day where writer <> ${NO_WRITER} and writer not in (select pid from pg_stat_activity)
         for update skip locked))
       returning *)
     ${ADD_TO_DAYS}`,
  )
}

/** Adds what the days lack of the hours. Both are read in one snapshot, so appends may go on meanwhile. */
export function repairDays(sql: Sql): Promise<void> {
  return sql.transaction(async (transaction) => {
    // Two repairs at once would each add the difference.
    await transaction.query("select pg_advisory_xact_lock('usage_day'::regclass::oid::bigint)")
    await transaction.query(
      `with added as (
         select hour / 24 as day, meter_id, event_count, total from usage_hour
         union all select day, meter_id, -event_count, -total from usage_day)
       ${ADD_TO_DAYS}`,
    )
  })
}
