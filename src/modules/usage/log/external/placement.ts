import { POSTGRES_SINK } from "../../options"
import type { Sql } from "../sink"

/** The sink that holds a meter's events, and the one that they are being copied to. */
export type Home = { sink: string; target: string | null }

export type Homes = Map<string, Home>

export const IN_POSTGRES: Home = { sink: POSTGRES_SINK, target: null }

/** By meter, for all of them or those named. One that is not there lives in Postgres. */
export async function readHomes(sql: Sql, meters: string[] | null = null): Promise<Homes> {
  const rows = await sql.query<Home & { meter: string }>(
    "select meter, sink, target from usage_home where $1::text[] is null or meter = any ($1)",
    [meters],
  )
  return new Map(rows.map(({ meter, ...home }) => [meter, home]))
}

/** No home changes until the transaction ends, and the log's own guard lets its appends through. */
export async function holdHomes(transaction: Sql): Promise<void> {
  await transaction.query(
    "select pg_advisory_xact_lock_shared(usage_homes_lock()), set_config('medusa_usage.routed', 'on', true)",
  )
}

/** Runs a statement between appends. It gives up soon, since every append queues behind it. */
export function changeHomes(sql: Sql, statement: string, values: unknown[]): Promise<unknown[]> {
  return sql.transaction(async (transaction) => {
    await transaction.query("set local lock_timeout = '3s'")
    await transaction.query("select pg_advisory_xact_lock(usage_homes_lock())")
    return transaction.query(statement, values)
  })
}

/** Gives each new meter to its sink, unless a process with other options has written to Postgres first. */
export async function claimHomes(sql: Sql, meters: string[], sinks: string[]): Promise<void> {
  await changeHomes(
    sql,
    `insert into usage_home (meter, sink, adopted)
     select meter, case when (select min(hour) from usage_meter_hours(m.id)) is not null then $3 else sink end, true
     from (select *, usage_meter_id(meter) as id from unnest($1::text[], $2::text[]) as n(meter, sink) offset 0) m
     on conflict do nothing`,
    [meters, sinks, POSTGRES_SINK],
  )
}
