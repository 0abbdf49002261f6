import type { Sql } from "../../database/sql"
import type { Dimension } from "../event-log"

const BUDGET_MS = 15_000
const EVENTS_AT_ONCE = 100_000
/** How many hourly rows of a meter's history each run looks through, for those that lack their totals. */
const SWEPT_ROWS = 50_000
const RECENT_HOURS = 2
const LINE_TOTALS_KEPT_DAYS = 35

type Stretch = { from: number; to: number }
export type WrongTotal = { subject: string; meter: string; hour: number }

/**
 * Fills usage_property_hour, newest hour first. Each run takes the hours that have just ended, and then goes on with a
 * sweep back through history, which finds the hours of a new dimension and those that late events have changed.
 */
export class TotalsCache {
  /** For each dimension, the hour below which its sweep goes on. */
  private sweeps: Map<string, number> | undefined

  async maintain(sql: Sql, dimensions: Dimension[]): Promise<void> {
    const wanted = new Map(
      dimensions.map(({ meter, names }) => [JSON.stringify({ meter, names }), { meter, names }]),
    )
    if (!this.sweeps || [...this.sweeps.keys()].some((id) => !wanted.has(id)))
      await dropAllBut(sql, dimensions)
    const sweeps = new Map([...wanted.keys()].map((id) => [id, this.sweeps?.get(id) ?? Infinity]))
    this.sweeps = sweeps
    await pruneLineTotals(sql)

    const [{ hour }] = await sql.query<{ hour: number }>("select usage_now() / 3600000 as hour")
    const recent = { from: hour - RECENT_HOURS, to: hour }
    for (const [id, dimension] of wanted) {
      const deadline = performance.now() + BUDGET_MS / wanted.size
      if (!(await fill(sql, dimension, recent, deadline))) continue
      const to = Math.min(sweeps.get(id)!, recent.from)
      const from = await sweepStart(sql, dimension.meter, to)
      if (await fill(sql, dimension, { from: from ?? 0, to }, deadline)) sweeps.set(id, from ?? Infinity)
    }
  }
}

/** Null when the rest of the history is short enough for one run. */
async function sweepStart(sql: Sql, meter: string, below: number): Promise<number | null> {
  const [row] = await sql.query<{ hour: number }>(
    "select hour from usage_meter_hours(usage_meter_id($1)) where hour < $2 order by hour desc offset $3 limit 1",
    [meter, below, SWEPT_ROWS],
  )
  return row?.hour ?? null
}

/** Whether it got through the stretch before the deadline. */
async function fill(
  sql: Sql,
  { meter, names }: Dimension,
  { from, to }: Stretch,
  deadline: number,
): Promise<boolean> {
  for (let below = to; performance.now() < deadline;) {
    const [{ reached }] = await sql.transaction((transaction) =>
      transaction.query<{ reached: number | null }>(
        "select usage_cache_property_hours($1, $2, $3, $4, $5) as reached",
        [meter, names, from, below, EVENTS_AT_ONCE],
      ),
    )
    if (reached === null) return true
    below = reached + 1
  }
  return false
}

// A read may hold one of these rows until its subject's transaction ends, and is not waited for.
async function pruneLineTotals(sql: Sql): Promise<void> {
  await sql.query(
    `delete from usage_line_total where ctid = any (array(
       select ctid from usage_line_total where stored_day < (select usage_now() / 86400000 - $1) and subject_id > 0
       limit 10000 for update skip locked))`,
    [LINE_TOTALS_KEPT_DAYS],
  )
}

async function dropAllBut(sql: Sql, dimensions: Dimension[]): Promise<void> {
  await sql.query(
    `delete from usage_property_hour where ctid = any (array(
       select ctid from usage_property_hour where (meter_id, names) not in (
         select m.id, d.names collate "C" from json_to_recordset($1) as d(meter text, names text[])
         join usage_meter m on m.name = d.meter collate "C")
       for update skip locked))`,
    [JSON.stringify(dimensions)],
  )
}

/** In a transaction, after the subjects' events or hourly rows have been removed or mended in it. */
export async function forgetCachedTotals(transaction: Sql, subjects: string[]): Promise<void> {
  await transaction.query(
    `select pg_advisory_xact_lock(lock)
     from (select distinct usage_cache_lock(usage_subject_id(name)) as lock from unnest($1::text[]) as name order by 1) locks`,
    [subjects],
  )
  for (const table of ["usage_property_hour", "usage_line_total"]) {
    await transaction.query(
      `delete from ${table} where subject_id = any (array(select usage_subject_id(name) from unnest($1::text[]) as name))`,
      [subjects],
    )
  }
}

/** A repair drops the subject's cached totals, which reads and the job then work out again. */
export async function checkCachedTotals(
  sql: Sql,
  subjects: string[],
  repair: boolean,
): Promise<WrongTotal[]> {
  const wrong = await sql.query<WrongTotal>("select * from usage_wrong_totals($1)", [subjects])
  const affected = [...new Set(wrong.map(({ subject }) => subject))]
  if (repair && affected.length > 0)
    await sql.transaction((transaction) => forgetCachedTotals(transaction, affected))
  return wrong
}
