import { repeatStatus } from "../../../../core/events/event"
import type { AppendStatus, KeyedEvent } from "../../../../core/events/event"
import type { Sql } from "../../database/sql"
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
import { breakdownOfLevels, measureWithLevels } from "../levels"
import { measureEachLine } from "../lines"
import { insertAndCommit, readCommitted } from "./commits"
import { applyCutoffs, lockSubjectsOf } from "./cutoffs"
import { Deletions } from "./deletions"
import type { Committed, EventStore } from "./event-store"
import { levelsIn } from "./store-levels"

const subjectsOf = (selections: SinkSelection[]): (string | null)[] => [
  ...new Set(selections.map(({ subject }) => subject)),
]

/** Makes a sink of an `EventStore`. Postgres lends it locks, order and atomic commits, and stores no event. */
export class ExternalSink implements UsageSink {
  private opening: Promise<void> | null = null
  private readonly deletions: Deletions

  constructor(
    private readonly id: string,
    private readonly store: EventStore,
  ) {
    this.deletions = new Deletions(id, store)
  }

  async append(sql: Sql, events: KeyedEvent[]): Promise<AppendStatus[]> {
    await this.open(sql)
    const appended = sql.transaction(async (transaction) => {
      const lock = await lockSubjectsOf(transaction, events)
      const verdicts = await applyCutoffs(transaction, events, lock)
      const known = await this.known(transaction, events)
      const fresh: StoredEvent[] = []
      const statuses = events.map((event): AppendStatus => {
        if (verdicts.get(event) === "dropped") return "duplicate"
        const first = known.get(event.key)
        if (first) return repeatStatus(event, first)
        const { key, meter, subject, quantity, occurredAt, source, properties } = event
        const metadata = verdicts.get(event) === "without_metadata" ? "" : event.metadata
        const { sequence, now: recordedAt } = lock
        fresh.push({
          key,
          meter,
          subject,
          quantity,
          occurredAt,
          source,
          properties,
          metadata,
          sequence,
          recordedAt,
        })
        return "written"
      })
      await insertAndCommit(transaction, this.id, this.store, fresh, lock.subjectIds)
      return statuses
    })
    return this.watched(appended)
  }

  async restore(sql: Sql, events: StoredEvent[]): Promise<void> {
    await sql.transaction(async (transaction) => {
      const { subjectIds } = await lockSubjectsOf(transaction, events)
      const known = await this.known(transaction, events)
      const fresh = events.filter(({ key }) => !known.has(key))
      await insertAndCommit(transaction, this.id, this.store, fresh, subjectIds)
    })
  }

  async find(sql: Sql, keys: string[]): Promise<StoredEvent[]> {
    const found = await this.watched(this.store.find(keys, await this.committed(sql)))
    // An append holds locks, so it cannot wait for a deletion. What that will remove is left out here.
    return this.deletions.asIfDone(sql, found)
  }

  async list(sql: Sql, query: EventQuery): Promise<StoredEvent[]> {
    await this.finishDeletions(sql, [query.subject], query.withMetadata)
    return this.store.list(query, await this.committed(sql))
  }

  async measure(sql: Sql, selections: SinkSelection[]): Promise<SinkMeasure[]> {
    await this.finishDeletions(sql, subjectsOf(selections), false)
    const committed = await this.committed(sql)
    return this.watched(
      measureWithLevels(selections, {
        measure: (own) => this.store.measure(own, committed),
        levels: (own) => levelsIn(this.store, own, committed),
      }),
    )
  }

  async measureLines(sql: Sql, groups: LineGroup[]): Promise<SinkMeasure[][]> {
    if (!this.store.measureLines) return measureEachLine(sql, this, groups, { fromRows: true })
    await this.finishDeletions(sql, subjectsOf(groups.flat()), false)
    return this.watched(this.store.measureLines(groups, await this.committed(sql)))
  }

  async totalLines(sql: Sql, groups: LineGroup[]): Promise<LineTotal[][]> {
    if (!this.store.totalLines) return this.measureLines(sql, groups)
    await this.finishDeletions(sql, subjectsOf(groups.flat()), false)
    return this.watched(this.store.totalLines(groups, await this.committed(sql)))
  }

  async breakdown(sql: Sql, query: BreakdownQuery): Promise<BreakdownCell[]> {
    await this.finishDeletions(sql, [query.subject], false)
    const committed = await this.committed(sql)
    if (!query.carry) return this.store.breakdown(query, committed)
    return breakdownOfLevels(query, (own) => levelsIn(this.store, own, committed))
  }

  /** From Postgres, so that a subject with no events here is billed while the store is down. */
  async metersOf(sql: Sql, subjects: string[]): Promise<string[][]> {
    const rows = await sql.query<{ meters: string[] }>(
      `select to_json(array(
         select (select name from usage_meter where id = meter_id) from usage_sink_meter m
         where m.sink = $1 and m.subject_id = s.id)) as meters
       from (select usage_subject_id(subject) as id from unnest($2::text[]) as subject offset 0) s`,
      [this.id, subjects],
    )
    return rows.map(({ meters }) => meters)
  }

  async clearMetadata(sql: Sql, subject: string, before: number): Promise<void> {
    await this.deletions.note(sql, subject, before)
  }

  async erase(sql: Sql, subject: string): Promise<void> {
    await this.deletions.note(sql, subject, null)
    await sql.query("delete from usage_sink_meter where sink = $1 and subject_id = usage_subject_id($2)", [
      this.id,
      subject,
    ])
  }

  /** Also before a read, which must not see what a failed call has left. */
  async finishDeletions(sql: Sql, subjects: (string | null)[], ofMetadata = true): Promise<void> {
    for (const deletion of await this.deletions.pending(sql, subjects)) {
      if (deletion.before !== null && !ofMetadata) continue
      await this.open(sql)
      await this.deletions.apply(sql, deletion)
    }
  }

  async maintain(sql: Sql): Promise<void> {
    await this.open(sql)
    await this.deletions.repeat(sql)
  }

  async close(): Promise<void> {
    await this.store.close?.()
  }

  private async known(sql: Sql, events: { key: string }[]): Promise<Map<string, StoredEvent>> {
    const found = await this.find(
      sql,
      events.map(({ key }) => key),
    )
    return new Map(found.map((event) => [event.key, event]))
  }

  /** After a failure, `open` asks the store again, so callers learn that it is down before they take any lock. */
  private watched<Result>(work: Promise<Result>): Promise<Result> {
    work.catch(() => (this.opening = null))
    return work
  }

  private async committed(sql: Sql): Promise<Committed> {
    await this.open(sql)
    return readCommitted(sql)
  }

  /** On first use, not at boot: a store that is down must not stop the shop. */
  async open(sql: Sql): Promise<void> {
    if (!this.opening) {
      const [state] = await sql.query<{ hasEvents: boolean }>(
        'select exists (select from usage_sink_meter where sink = $1) as "hasEvents"',
        [this.id],
      )
      this.opening ??= this.store.open(state).catch((error: unknown) => {
        this.opening = null
        throw error
      })
    }
    await this.opening
  }
}
