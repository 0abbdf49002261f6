import type { RollupCheck } from "../../../../contracts/reading"
import { UsageError } from "../../../../core/errors"
import type { AppendStatus, KeyedEvent } from "../../../../core/events/event"
import type { Database } from "../../database/database"
import { lockSubjects } from "../../database/locks"
import type { Sql, Transactions } from "../../database/sql"
import { meterOptions, POSTGRES_SINK } from "../../options"
import type { MeterSettings } from "../../options"
import { byOwner } from "../by-owner"
import type { Dimension, EventLog, OfMeter } from "../event-log"
import { measureGroups, totalGroups } from "../lines"
import type { PostgresLog } from "../postgres/postgres-log"
import type {
  BreakdownCell,
  BreakdownQuery,
  EventQuery,
  LineGroup,
  LineTotal,
  SinkMeasure,
  SinkSelection,
  StoredEvent,
  UsageSink,
} from "../sink"
import type { Sinks } from "./load-sinks"
import { freezePlacements, IN_POSTGRES, placeNewMeters, readPlacements } from "./placement"
import type { Placements } from "./placement"
import { restoreInto } from "./restore"

const metersIn = (items: OfMeter[]): string[] => [...new Set(items.map(({ meter }) => meter))]
const keysOf = (items: { key: string }[]): string[] => items.map(({ key }) => key)

/**
 * Serves each meter from the sink in which the database says that it lives. The options only place new meters,
 * since they are out of date from the end of a move until the next deployment.
 */
export class RoutedLog implements EventLog {
  readonly sinkIds: string[]
  /** For appends that wait for a sink outside Postgres. */
  readonly externalAppends: Sql
  /** A move leaves a copy behind, so deletions and maintenance are for every sink, whichever meters live in it. */
  private readonly all: UsageSink[]
  private readonly postgres: PostgresLog
  /** The placements as last read, for choices that cannot wait for the database. */
  private readonly lastRead: Placements = new Map()
  private readonly onceOpen: Transactions = {
    transaction: (work) => this.open(this.externalAppends).then(() => this.externalAppends.transaction(work)),
  }

  constructor(
    private readonly byId: Sinks,
    private readonly options: MeterSettings,
    database: Database,
  ) {
    this.sinkIds = [...byId.keys()]
    this.externalAppends = database.shortLane(1)
    this.all = [...byId.values()]
    this.postgres = this.named(POSTGRES_SINK) as PostgresLog
  }

  async sinkOf(sql: Sql, meter: string): Promise<string> {
    await this.read(sql, [meter])
    return this.lastSinkOf(meter)
  }

  isExternal = ({ meter }: OfMeter): boolean => this.lastSinkOf(meter) !== POSTGRES_SINK

  async externalMeters(sql: Sql): Promise<Set<string>> {
    return new Set([...(await this.read(sql)).keys()].filter((meter) => this.isExternal({ meter })))
  }

  connectionFor(events: OfMeter[]): Transactions | undefined {
    return events.some(this.isExternal) ? this.onceOpen : undefined
  }

  /** Fails while a sink that has failed still does not answer. */
  async open(sql: Sql): Promise<void> {
    for (const sink of this.all) await sink.open?.(sql)
  }

  /** All of the events commit, or none. */
  async append(sql: Sql, events: KeyedEvent[]): Promise<AppendStatus[]> {
    if (events.length === 0) return []
    const meters = metersIn(events)
    const placements = await this.read(sql, meters)
    const unplaced = meters.filter(
      (meter) => !placements.has(meter) && this.configured(meter) !== POSTGRES_SINK,
    )
    const ids = new Set([...placements.values()].flatMap(({ sink, target }) => [sink, target ?? sink]))
    for (const meter of unplaced) ids.add(this.configured(meter))
    ids.delete(POSTGRES_SINK)
    // The log's trigger refuses this short cut if a move has got in between.
    if (ids.size === 0) return this.postgres.append(sql, events)

    if (unplaced.length > 0)
      await placeNewMeters(
        sql,
        unplaced,
        unplaced.map((meter) => this.configured(meter)),
      )
    for (const id of ids) await this.named(id).open?.(sql)
    return sql.transaction((transaction) => this.appendRouted(transaction, events, meters))
  }

  async findOnMeters(sql: Sql, wanted: (OfMeter & { key: string })[]): Promise<Map<string, StoredEvent>> {
    const found = new Map<string, StoredEvent>()
    if (wanted.length === 0) return found
    await this.bySink(await this.read(sql, metersIn(wanted)), wanted, async (sink, own) => {
      for (const event of await sink.find(sql, keysOf(own))) found.set(event.key, event)
      return own
    })
    return found
  }

  async find(sql: Sql, keys: string[]): Promise<StoredEvent[]> {
    const placements = await this.read(sql)
    const found: StoredEvent[] = []
    for (const sink of this.inUse(placements)) {
      if (found.length === keys.length) break
      found.push(...(await sink.find(sql, keys)).filter((event) => this.sinkFor(placements, event) === sink))
    }
    return found
  }

  async metersOf(sql: Sql, subjects: string[]): Promise<string[][]> {
    const placements = await this.read(sql)
    const meters = subjects.map((): string[] => [])
    for (const sink of this.inUse(placements)) {
      const isHere = (meter: string): boolean => this.sinkFor(placements, { meter }) === sink
      const found = await sink.metersOf(sql, subjects)
      found.forEach((own, index) => meters[index].push(...own.filter(isHere)))
    }
    return meters
  }

  async list(sql: Sql, query: EventQuery): Promise<StoredEvent[]> {
    return this.sinkFor(await this.read(sql, [query.meter]), query).list(sql, query)
  }

  async breakdown(sql: Sql, query: BreakdownQuery): Promise<BreakdownCell[]> {
    return this.sinkFor(await this.read(sql, [query.meter]), query).breakdown(sql, query)
  }

  async measure(
    sql: Sql,
    selections: SinkSelection[],
    options: { fromRows: boolean },
  ): Promise<SinkMeasure[]> {
    if (selections.length === 0) return []
    const placements = await this.read(sql, metersIn(selections))
    return this.bySink(placements, selections, (sink, own) => sink.measure(sql, own, options))
  }

  measureLines(sql: Sql, groups: LineGroup[], options: { fromRows: boolean }): Promise<SinkMeasure[][]> {
    return this.groupsBySink(sql, groups, (sink, own) => measureGroups(sql, sink, own, options))
  }

  totalLines(sql: Sql, groups: LineGroup[]): Promise<LineTotal[][]> {
    return this.groupsBySink(sql, groups, (sink, own) => totalGroups(sql, sink, own))
  }

  cacheTotals(sql: Sql, dimensions: Dimension[]): Promise<void> {
    return this.postgres.cacheTotals(sql, dimensions)
  }

  async clearMetadata(sql: Sql, subject: string, before: number): Promise<void> {
    for (const sink of this.all) await sink.clearMetadata(sql, subject, before)
  }

  async erase(sql: Sql, subject: string): Promise<void> {
    for (const sink of this.all) await sink.erase(sql, subject)
  }

  async finishDeletions(sql: Sql, subjects: string[]): Promise<void> {
    for (const sink of this.all) await sink.finishDeletions?.(sql, subjects)
  }

  async maintain(sql: Sql): Promise<void> {
    for (const sink of this.all) await sink.maintain?.(sql)
  }

  async checkRollups(sql: Sql, subjects: string[], repair: boolean): Promise<RollupCheck["wrong"]> {
    const wrong: RollupCheck["wrong"][] = []
    for (const sink of this.all) wrong.push((await sink.checkRollups?.(sql, subjects, repair)) ?? [])
    return wrong.flat()
  }

  async close(): Promise<void> {
    for (const sink of this.all) await sink.close?.()
  }

  private async read(sql: Sql, meters?: string[]): Promise<Placements> {
    const placements = await readPlacements(sql, meters)
    for (const [meter, placement] of placements) this.lastRead.set(meter, placement)
    return placements
  }

  private configured(meter: string): string {
    return meterOptions(this.options, meter).sink
  }

  private lastSinkOf(meter: string): string {
    return this.lastRead.get(meter)?.sink ?? this.configured(meter)
  }

  /** While a meter moves, what is written goes to both sinks. */
  private async appendRouted(
    transaction: Sql,
    events: KeyedEvent[],
    meters: string[],
  ): Promise<AppendStatus[]> {
    await freezePlacements(transaction)
    const placements = await this.read(transaction, meters)
    if (new Set(meters.map((meter) => this.sinkFor(placements, { meter }))).size > 1) {
      // All at once, to keep to the one order of locks.
      await lockSubjects(transaction, [...new Set(events.map(({ subject }) => subject))])
    }
    const statuses = await this.bySink(placements, events, (sink, own) => sink.append(transaction, own))
    for (const [meter, { sink, target }] of placements) {
      if (!target) continue
      const written = events.filter((event, index) => event.meter === meter && statuses[index] === "written")
      if (written.length === 0) continue
      const stored = await this.named(sink).find(transaction, keysOf(written))
      await restoreInto(target, this.named(target))(transaction, stored)
    }
    return statuses
  }

  private bySink<Item extends OfMeter, Answer>(
    placements: Placements,
    items: Item[],
    ask: (sink: UsageSink, items: Item[]) => Promise<Answer[]>,
  ): Promise<Answer[]> {
    return byOwner(items, (item) => this.sinkFor(placements, item), ask)
  }

  private async groupsBySink<Answer>(
    sql: Sql,
    groups: LineGroup[],
    ask: (sink: UsageSink, groups: LineGroup[]) => Promise<Answer[]>,
  ): Promise<Answer[]> {
    const placements = await this.read(sql, metersIn(groups.flat()))
    return byOwner(groups, ([line]) => this.sinkFor(placements, line), ask)
  }

  private inUse(placements: Placements): Set<UsageSink> {
    return new Set([this.postgres, ...[...placements.values()].map(({ sink }) => this.named(sink))])
  }

  private sinkFor(placements: Placements, { meter }: OfMeter): UsageSink {
    return this.named((placements.get(meter) ?? IN_POSTGRES).sink)
  }

  private named(id: string): UsageSink {
    const sink = this.byId.get(id)
    if (sink) return sink
    throw new UsageError(
      "unavailable",
      `A meter has moved to the sink "${id}", which this process's providers lack.`,
    )
  }
}
