import { UsageError } from "../../../core/errors"
import type { AppendStatus, KeyedEvent } from "../../../core/event"
import type { RollupCheck } from "../../../core/requests/reading"
import { lockSubjects } from "../database/locks"
import { POSTGRES_SINK } from "../options"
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
import { byOwner } from "./by-owner"
import { claimHomes, holdHomes, IN_POSTGRES, readHomes } from "./homes"
import type { Home } from "./homes"
import { restoreInto } from "./restore"

const metersIn = (items: { meter: string }[]): string[] => [...new Set(items.map(({ meter }) => meter))]

/**
 * Serves the meters that this process's options give to the sink `id`, from wherever the database says that
 * they live. The two differ from the end of a move until the next deployment.
 */
export class RoutedSink implements UsageSink {
  constructor(
    private readonly id: string,
    private readonly sinks: Map<string, UsageSink>,
    private readonly isOurs: (meter: string) => boolean,
  ) {}

  async append(sql: Sql, events: KeyedEvent[]): Promise<AppendStatus[]> {
    // The log's trigger refuses either short cut if a move has got in between.
    if (this.sinks.size === 1) return this.own.append(sql, events)
    const meters = metersIn(events)
    const known = await readHomes(sql, meters)
    if (this.id === POSTGRES_SINK) {
      if ([...known.values()].every(({ sink, target }) => sink === POSTGRES_SINK && !target)) {
        return this.own.append(sql, events)
      }
    } else if (known.size < meters.length) {
      await claimHomes(sql, meters, this.id)
    }
    return sql.transaction((transaction) => this.appendAtHome(transaction, events, meters))
  }

  async find(sql: Sql, keys: string[]): Promise<StoredEvent[]> {
    if (this.sinks.size === 1) return this.own.find(sql, keys)
    let found: StoredEvent[] = []
    for (const { sink, holds } of await this.holders(sql)) {
      found = found.concat((await sink.find(sql, keys)).filter(({ meter }) => holds(meter)))
    }
    return found
  }

  async metersOf(sql: Sql, subjects: string[]): Promise<string[][]> {
    const meters = subjects.map((): string[] => [])
    for (const { sink, holds } of await this.holders(sql)) {
      const found = await sink.metersOf(sql, subjects)
      found.forEach((own, index) => meters[index].push(...own.filter(holds)))
    }
    return meters
  }

  async list(sql: Sql, query: EventQuery): Promise<StoredEvent[]> {
    return this.homeOf(await this.homesToRead(sql, [query]), query.meter).list(sql, query)
  }

  async breakdown(sql: Sql, query: BreakdownQuery): Promise<BreakdownCell[]> {
    return this.homeOf(await this.homesToRead(sql, [query]), query.meter).breakdown(sql, query)
  }

  async measure(
    sql: Sql,
    selections: SinkSelection[],
    options: { fromRows: boolean },
  ): Promise<SinkMeasure[]> {
    const homes = await this.homesToRead(sql, selections)
    return byOwner(
      selections,
      ({ meter }) => this.homeOf(homes, meter),
      (sink, own) => sink.measure(sql, own, options),
    )
  }

  // A move leaves a copy behind, so what follows is for this sink, whichever meters live in it.

  clearMetadata(sql: Sql, subject: string, before: number): Promise<void> {
    return this.own.clearMetadata(sql, subject, before)
  }

  erase(sql: Sql, subject: string): Promise<void> {
    return this.own.erase(sql, subject)
  }

  async maintain(sql: Sql): Promise<void> {
    await this.own.maintain?.(sql)
  }

  async checkRollups(sql: Sql, subjects: string[], repair: boolean): Promise<RollupCheck["wrong"]> {
    return (await this.own.checkRollups?.(sql, subjects, repair)) ?? []
  }

  async close(): Promise<void> {
    await this.own.close?.()
  }

  /** While a meter moves, what is written goes to both sinks in one transaction. */
  private async appendAtHome(
    transaction: Sql,
    events: KeyedEvent[],
    meters: string[],
  ): Promise<AppendStatus[]> {
    await holdHomes(transaction)
    const homes = await readHomes(transaction, meters)
    if (new Set(meters.map((meter) => this.homeOf(homes, meter))).size > 1) {
      // All at once, to keep to the one order of locks.
      await lockSubjects(transaction, [...new Set(events.map(({ subject }) => subject))])
    }
    const statuses = await byOwner(
      events,
      ({ meter }) => this.homeOf(homes, meter),
      (sink, own) => sink.append(transaction, own),
    )
    for (const [meter, { sink, target }] of homes) {
      if (!target) continue
      const written = events.filter((event, index) => event.meter === meter && statuses[index] === "written")
      if (written.length === 0) continue
      const stored = await this.named(sink).find(
        transaction,
        written.map(({ key }) => key),
      )
      await restoreInto(target, this.named(target))(transaction, stored)
    }
    return statuses
  }

  /** The sinks in which our meters may live, each with a test for those that do. */
  private async holders(sql: Sql): Promise<{ sink: UsageSink; holds: (meter: string) => boolean }[]> {
    const homes = await readHomes(sql)
    const ids = [...homes].filter(([meter]) => this.isOurs(meter)).map(([, { sink }]) => sink)
    return [...new Set([POSTGRES_SINK, ...ids])].map((id) => ({
      sink: this.named(id),
      holds: (meter) => this.isOurs(meter) && (homes.get(meter) ?? IN_POSTGRES).sink === id,
    }))
  }

  /** With Postgres alone a read saves this round trip. A bill starts with `metersOf`, which always makes it. */
  private async homesToRead(sql: Sql, items: { meter: string }[]): Promise<Map<string, Home>> {
    return this.sinks.size === 1 ? new Map() : readHomes(sql, metersIn(items))
  }

  private homeOf(homes: Map<string, Home>, meter: string): UsageSink {
    return this.named((homes.get(meter) ?? IN_POSTGRES).sink)
  }

  private get own(): UsageSink {
    return this.named(this.id)
  }

  private named(id: string): UsageSink {
    const sink = this.sinks.get(id)
    if (sink) return sink
    throw new UsageError(
      "unavailable",
      `A meter has moved to the sink "${id}", which this process's providers lack.`,
    )
  }
}
