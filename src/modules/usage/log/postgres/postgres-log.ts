import type { AppendStatus, KeyedEvent } from "../../../../core/events/event"
import type { Sql } from "../../database/sql"
import { POSTGRES_SINK } from "../../options"
import { byOwner } from "../by-owner"
import type { Dimension, EventLog, OfMeter } from "../event-log"
import { breakdownOfLevels, measureWithLevels } from "../levels"
import { measureEachLine } from "../lines"
import type {
  BreakdownCell,
  BreakdownQuery,
  EventQuery,
  LineGroup,
  LineTotal,
  SinkMeasure,
  SinkSelection,
  StoredEvent,
} from "../sink"
import { append } from "./append"
import { breakdown } from "./breakdown"
import { TotalsCache } from "./cached-totals"
import { clearMetadata, erase } from "./erase"
import { find, list } from "./events"
import { levels } from "./levels"
import { measureLines, totalLines } from "./lines"
import { measure, metersOf } from "./measure"
import { checkRollups, hashFinishedHours } from "./rollups"

/** Retries come in runs, and an append that meets one unawares has to start again. */
const WARY_APPENDS = 20

const isFiltered = (group: LineGroup): boolean => group.some(({ match }) => match !== null)

/** The log in the host's own database. Its tables and functions come with the module's migrations. */
export class PostgresLog implements EventLog {
  readonly sinkIds = [POSTGRES_SINK]
  private appendsSinceKnownKey = Infinity
  private readonly totalsCache = new TotalsCache()

  /** `isRouted` says that a `RoutedLog` decides what is read here, which during a move includes an outdated copy. */
  constructor(private readonly isRouted = false) {}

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

  find(sql: Sql, keys: string[]): Promise<StoredEvent[]> {
    return find(this.unlessMoved(sql), keys)
  }

  list(sql: Sql, query: EventQuery): Promise<StoredEvent[]> {
    return list(this.unlessMoved(sql, [query]), query)
  }

  breakdown(sql: Sql, query: BreakdownQuery): Promise<BreakdownCell[]> {
    const guarded = this.unlessMoved(sql, [query])
    return query.carry ? breakdownOfLevels(query, (own) => levels(guarded, own)) : breakdown(guarded, query)
  }

  metersOf(sql: Sql, subjects: string[]): Promise<string[][]> {
    return metersOf(this.unlessMoved(sql), subjects)
  }

  measure(sql: Sql, selections: SinkSelection[], source: { fromRows: boolean }): Promise<SinkMeasure[]> {
    const guarded = this.unlessMoved(sql, selections)
    return measureWithLevels(selections, {
      measure: (own) => measure(guarded, own, source),
      levels: (own) => levels(guarded, own),
    })
  }

  /** Lines without a filter are left to `measure`, which has their hours' hashes cached. */
  measureLines(sql: Sql, groups: LineGroup[], source: { fromRows: boolean }): Promise<SinkMeasure[][]> {
    return byOwner(groups, isFiltered, (filtered, own) =>
      filtered
        ? measureLines(this.unlessMoved(sql, own.flat()), own)
        : measureEachLine(sql, this, own, source),
    )
  }

  totalLines(sql: Sql, groups: LineGroup[]): Promise<LineTotal[][]> {
    const isCached = (group: LineGroup): boolean =>
      group[0].before === undefined && (group[0].aggregation === "sum" || isFiltered(group))
    return byOwner(groups, isCached, (cached, own): Promise<LineTotal[][]> =>
      cached
        ? // Storing a total relies on read committed, whatever the database's default isolation is.
          sql.transaction((transaction) => totalLines(this.unlessMoved(transaction, own.flat()), own))
        : this.measureLines(sql, own, { fromRows: false }),
    )
  }

  cacheTotals(sql: Sql, dimensions: Dimension[]): Promise<void> {
    return this.totalsCache.maintain(sql, dimensions)
  }

  sinkOf = async (): Promise<string> => POSTGRES_SINK
  externalMeters = async (): Promise<Set<string>> => new Set()
  clearMetadata = clearMetadata
  erase = erase
  maintain = hashFinishedHours
  checkRollups = checkRollups

  /** Makes a query fail, in the same round trip, if one of these meters (or else any) now lives in another sink. */
  private unlessMoved(sql: Sql, read?: OfMeter[]): Sql {
    if (this.isRouted) return sql
    const meters = read ? [...new Set(read.map(({ meter }) => meter))] : null
    return {
      transaction: (work) => sql.transaction(work),
      query: (text, values = []) =>
        sql.query(`select * from (${text}) answer where usage_may_read($${values.length + 1})`, [
          ...values,
          meters,
        ]),
    }
  }
}
