import type { Sql, Transactions } from "../database/sql"
import type { StoredEvent, UsageSink } from "./sink"

export type OfMeter = { meter: string }

/** Properties of a meter's events, by which totals are asked for together. */
export type Dimension = OfMeter & { names: string[] }

/**
 * All events, as every feature sees them. It is a `PostgresLog` unless a provider is configured, and then a
 * `RoutedLog` passes each call on to the sink that stores the meter.
 */
export interface EventLog extends Omit<UsageSink, "restore"> {
  readonly sinkIds: string[]
  /** The id of the sink that stores the meter. */
  sinkOf(sql: Sql, meter: string): Promise<string>
  /** The meters that are not stored in Postgres. */
  externalMeters(sql: Sql): Promise<Set<string>>
  /** As `find`, by key, but it asks only the sinks of these meters. */
  findOnMeters(sql: Sql, wanted: (OfMeter & { key: string })[]): Promise<Map<string, StoredEvent>>
  /** Background work: caches the hourly totals by these dimensions, and drops those that are no longer used. */
  cacheTotals(sql: Sql, dimensions: Dimension[]): Promise<void>
  /** A connection for appends that may have to wait for another system, so that they hold up no others. */
  connectionFor?(events: OfMeter[]): Transactions | undefined
}
