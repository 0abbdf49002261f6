import type { AppendStatus, KeyedEvent } from "../../../../core/events/event"
import type { Sql } from "../../database/sql"
import { POSTGRES_SINK } from "../../options"
import type { EventLog } from "../event-log"
import type { StoredEvent } from "../sink"
import { append } from "./append"
import { breakdown } from "./breakdown"
import { clearMetadata, erase } from "./erase"
import { find, list } from "./events"
import { measure, metersOf } from "./measure"
import { checkRollups, hashFinishedHours } from "./rollups"

/** Retries come in runs, and an append that meets one unawares has to start again. */
const WARY_APPENDS = 20

/** The log in the host's own database. Its tables and functions come with the module's migrations. */
export class PostgresLog implements EventLog {
  readonly sinkIds = [POSTGRES_SINK]
  private appendsSinceKnownKey = Infinity

  async append(sql: Sql, events: KeyedEvent[]): Promise<AppendStatus[]> {
    if (events.length === 0) return []
    const statuses = await append(sql, events, this.appendsSinceKnownKey++ < WARY_APPENDS)
    if (statuses.some((status) => status !== "written")) this.appendsSinceKnownKey = 0
    return statuses
  }

  async findOnMeters(sql: Sql, wanted: { key: string }[]): Promise<Map<string, StoredEvent>> {
    const found =
      wanted.length > 0
        ? await find(
            sql,
            wanted.map(({ key }) => key),
          )
        : []
    return new Map(found.map((event) => [event.key, event]))
  }

  sinkOf = async (): Promise<string> => POSTGRES_SINK
  externalMeters = async (): Promise<Set<string>> => new Set()
  find = find
  list = list
  measure = measure
  breakdown = breakdown
  metersOf = metersOf
  clearMetadata = clearMetadata
  erase = erase
  maintain = hashFinishedHours
  checkRollups = checkRollups
}
