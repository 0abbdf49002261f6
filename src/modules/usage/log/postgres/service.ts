import type { AppendStatus, KeyedEvent } from "../../../../core/events/event"
import type { Sql, UsageSink } from "../sink"
import { append } from "./append"
import { breakdown } from "./breakdown"
import { clearMetadata, erase } from "./erase"
import { find, list } from "./events"
import { measure, metersOf } from "./measure"
import { checkRollups, hashFinishedHours } from "./rollups"

/** Retries come in runs, and an append that meets one unawares has to start again. */
const WARY_APPENDS = 20

/** The log in the host's own database. Its tables and functions come with the module's migrations. */
export class PostgresSink implements UsageSink {
  static identifier = "postgres"

  private appendsSinceKnownKey = Infinity

  async append(sql: Sql, events: KeyedEvent[]): Promise<AppendStatus[]> {
    const statuses = await append(sql, events, this.appendsSinceKnownKey++ < WARY_APPENDS)
    if (statuses.some((status) => status !== "written")) this.appendsSinceKnownKey = 0
    return statuses
  }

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
