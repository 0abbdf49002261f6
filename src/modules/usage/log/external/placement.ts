import type { Sql } from "../../database/sql"
import { POSTGRES_SINK } from "../../options"

/** The sink that holds a meter's events, and the one that they are being copied to. */
export type Placement = { sink: string; target: string | null }

export type Placements = Map<string, Placement>

export const IN_POSTGRES: Placement = { sink: POSTGRES_SINK, target: null }

/** By meter, for all of them or those named. One that is not there lives in Postgres. */
export async function readPlacements(sql: Sql, meters: string[] | null = null): Promise<Placements> {
  const rows = await sql.query<Placement & { meter: string }>(
    "select meter, sink, target from usage_home where $1::text[] is null or meter = any ($1)",
    [meters],
  )
  return new Map(rows.map(({ meter, ...placement }) => [meter, placement]))
}

/** No placement changes until the transaction ends, and the log's own guard lets its appends through. */
export async function freezePlacements(transaction: Sql): Promise<void> {
  await transaction.query(
    "select pg_advisory_xact_lock_shared(usage_homes_lock()), set_config('medusa_usage.routed', 'on', true)",
  )
}

/** From now on the database stops a process that has no provider from using a meter that has moved. */
export async function installGuards(sql: Sql): Promise<void> {
  await sql.query("select usage_install_routing()")
}

/** Runs a statement between appends. It gives up soon, since every append queues behind it. */
export function changePlacements(sql: Sql, statement: string, values: unknown[]): Promise<unknown[]> {
  return sql.transaction(async (transaction) => {
    await transaction.query("set local lock_timeout = '3s'")
    // In case the boot met an outage.
    await installGuards(transaction)
    await transaction.query("select pg_advisory_xact_lock(usage_homes_lock())")
    return transaction.query(statement, values)
  })
}

/** Gives each new meter to its sink, unless a process with other options has written to Postgres first. */
export async function placeNewMeters(sql: Sql, meters: string[], sinks: string[]): Promise<void> {
  await changePlacements(
    sql,
    `insert into usage_home (meter, sink, adopted)
     select meter, case when (select min(hour) from usage_meter_hours(m.id)) is not null then $3 else sink end, true
     from (select *, usage_meter_id(meter) as id from unnest($1::text[], $2::text[]) as n(meter, sink) offset 0) m
     on conflict do nothing`,
    [meters, sinks, POSTGRES_SINK],
  )
}
