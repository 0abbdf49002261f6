import { UsageError } from "../../../../core/errors"
import type { AppendStatus, KeyedEvent } from "../../../../core/events/event"
import { lockSubjects } from "../../database/locks"
import { byOwner } from "./by-owner"
import { claimHomes, holdHomes, IN_POSTGRES, readHomes } from "./placement"
import type { Homes } from "./placement"
import { restoreInto } from "./restore"
import { POSTGRES_SINK } from "../../options"
import type {
  BreakdownCell,
  BreakdownQuery,
  EventQuery,
  SinkMeasure,
  SinkSelection,
  Sql,
  StoredEvent,
  UsageSink,
} from "../sink"

type OfMeter = { meter: string }

const metersIn = (items: OfMeter[]): string[] => [...new Set(items.map(({ meter }) => meter))]
const keysOf = (items: { key: string }[]): string[] => items.map(({ key }) => key)

/**
 * Serves each meter from the sink in which the database says that it lives. The options only place new meters,
 * since they are out of date from the end of a move until the next deployment.
 */
export class Sinks {
  /** A move leaves a copy behind, so deletions and upkeep are for every sink, whichever meters live in it. */
  readonly all: UsageSink[]
  private readonly postgres: UsageSink

  constructor(
    readonly byId: Map<string, UsageSink>,
    private readonly configured: (meter: string) => string,
  ) {
    this.all = [...byId.values()]
    this.postgres = this.named(POSTGRES_SINK)
  }

  /** Fails while a sink that has failed still does not answer. */
  async open(sql: Sql): Promise<void> {
    for (const sink of this.all) await sink.open?.(sql)
  }

  /** All of the events commit, or none. */
  async append(sql: Sql, events: KeyedEvent[]): Promise<AppendStatus[]> {
    if (events.length === 0) return []
    // The log's trigger refuses either short cut if a move has got in between.
    if (this.all.length === 1) return this.postgres.append(sql, events)
    const meters = metersIn(events)
    const homes = await readHomes(sql, meters)
    const unplaced = meters.filter((meter) => !homes.has(meter) && this.configured(meter) !== POSTGRES_SINK)
    const ids = new Set([...homes.values()].flatMap(({ sink, target }) => [sink, target ?? sink]))
    for (const meter of unplaced) ids.add(this.configured(meter))
    ids.delete(POSTGRES_SINK)
    if (ids.size === 0) return this.postgres.append(sql, events)

    if (unplaced.length > 0) await claimHomes(sql, unplaced, unplaced.map(this.configured))
    for (const id of ids) await this.named(id).open?.(sql)
    return sql.transaction((transaction) => this.appendAtHome(transaction, events, meters))
  }

  /** Those of the keys that the sinks of their meters hold. */
  async find(sql: Sql, wanted: (OfMeter & { key: string })[]): Promise<Map<string, StoredEvent>> {
    const found = new Map<string, StoredEvent>()
    if (wanted.length === 0) return found
    // With Postgres alone this saves a round trip: if the meter has moved, the append that follows is refused.
    const homes = this.all.length === 1 ? new Map() : await readHomes(sql, metersIn(wanted))
    await this.byHome(homes, wanted, async (sink, own) => {
      for (const event of await sink.find(sql, keysOf(own))) found.set(event.key, event)
      return own
    })
    return found
  }

  async findInAny(sql: Sql, key: string): Promise<StoredEvent | undefined> {
    const homes = await readHomes(sql)
    for (const sink of this.inUse(homes)) {
      const [found] = await sink.find(sql, [key])
      if (found && this.homeOf(homes, found) === sink) return found
    }
  }

  /** For each subject, the meters on which it has any event. */
  async metersOf(sql: Sql, subjects: string[]): Promise<string[][]> {
    const homes = await readHomes(sql)
    const meters = subjects.map((): string[] => [])
    for (const sink of this.inUse(homes)) {
      const isHere = (meter: string): boolean => this.homeOf(homes, { meter }) === sink
      const found = await sink.metersOf(sql, subjects)
      found.forEach((own, index) => meters[index].push(...own.filter(isHere)))
    }
    return meters
  }

  async list(sql: Sql, query: EventQuery): Promise<StoredEvent[]> {
    return this.homeOf(await readHomes(sql, [query.meter]), query).list(sql, query)
  }

  async breakdown(sql: Sql, query: BreakdownQuery): Promise<BreakdownCell[]> {
    return this.homeOf(await readHomes(sql, [query.meter]), query).breakdown(sql, query)
  }

  async measure(
    sql: Sql,
    selections: SinkSelection[],
    options: { fromRows: boolean },
  ): Promise<SinkMeasure[]> {
    if (selections.length === 0) return []
    if (this.all.length === 1) {
      // A small read would take twice as long if it asked for the homes first.
      const measures = await this.postgres.measure(sql, selections, options)
      if (!measures[0].anyMoved) return measures
    }
    const homes = await readHomes(sql, metersIn(selections))
    return this.byHome(homes, selections, (sink, own) => sink.measure(sql, own, options))
  }

  /** While a meter moves, what is written goes to both sinks. */
  private async appendAtHome(
    transaction: Sql,
    events: KeyedEvent[],
    meters: string[],
  ): Promise<AppendStatus[]> {
    await holdHomes(transaction)
    const homes = await readHomes(transaction, meters)
    if (new Set(meters.map((meter) => this.homeOf(homes, { meter }))).size > 1) {
      // All at once, to keep to the one order of locks.
      await lockSubjects(transaction, [...new Set(events.map(({ subject }) => subject))])
    }
    const statuses = await this.byHome(homes, events, (sink, own) => sink.append(transaction, own))
    for (const [meter, { sink, target }] of homes) {
      if (!target) continue
      const written = events.filter((event, index) => event.meter === meter && statuses[index] === "written")
      if (written.length === 0) continue
      const stored = await this.named(sink).find(transaction, keysOf(written))
      await restoreInto(target, this.named(target))(transaction, stored)
    }
    return statuses
  }

  private byHome<Item extends OfMeter, Answer>(
    homes: Homes,
    items: Item[],
    ask: (sink: UsageSink, items: Item[]) => Promise<Answer[]>,
  ): Promise<Answer[]> {
    return byOwner(items, (item) => this.homeOf(homes, item), ask)
  }

  private inUse(homes: Homes): Set<UsageSink> {
    return new Set([this.postgres, ...[...homes.values()].map(({ sink }) => this.named(sink))])
  }

  private homeOf(homes: Homes, { meter }: OfMeter): UsageSink {
    return this.named((homes.get(meter) ?? IN_POSTGRES).sink)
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
