import type { RollupCheck } from "../../../contracts/reading"
import type { AppendStatus, EventFacts, KeyedEvent } from "../../../core/events/event"
import type { Measure, Selection } from "../../../core/events/selection"
import type { Changes } from "../../../core/levels/level"
import type { Sql } from "../database/sql"

/** The sink will never take these events, so a retry is useless: the batch is split to find the offender. */
export class RejectedDataError extends Error {}

export type StoredEvent = EventFacts & {
  recordedAt: number
  /** Drawn under the subject's lock, and shared by the events of one append. */
  sequence: number
  metadata: string
}

/** With `before`, only events with a lower sequence number: a set that can no longer change. */
export type SinkSelection = Selection & {
  before?: number
  /** The caller has no use for `hours`, which may then be empty. */
  withoutHours?: boolean
}

export type SinkMeasure = Measure & {
  lastSequence: number
  /** The sum of the events' `sequence` and `recordedAt`, which no digest covers. */
  arrivals: bigint
  /** For one subject: each hour that has events, as its 32-bit big-endian number and its hash, in order. */
  hours: Buffer
  /** Postgres only: rows of metered tables were waiting to enter the log. */
  behind?: boolean
}

/**
 * The lines of one subject's bill on one meter, with one aggregation and one `before`. An event belongs to the first
 * line whose window and `match` take it. Each line's `except` says the same, for a sink that reads lines one by one.
 */
export type LineGroup = SinkSelection[]

export type LineTotal = Pick<Measure, "total" | "eventCount" | "integral" | "openings">

export type EventQuery = SinkSelection & {
  after: { occurredAt: number; key: string } | null
  limit: number
  withMetadata: boolean
  /** Reverses the order, so that `after` leads to older events. It is set only together with a subject. */
  newestFirst?: boolean
}

export type BreakdownQuery = Selection & {
  /** Bucket `i` is `[edges[i], edges[i + 1])`. */
  edges: number[]
  bySubject: boolean
  bySource?: boolean
  byProperties: string[]
  /** Only the cells of events that lack a property are wanted. A sink may return the others too. */
  onlyLacking?: boolean
  limit: number
}

/** `values` follows `byProperties`, with null where an event lacks the property. */
export type BreakdownCell = {
  bucket: number
  subject: string | null
  /** With `bySource`: the events' source, which is empty where they have none. */
  source?: string | null
  values: unknown[]
  total: bigint
  eventCount: number
  /** On a time-weighted meter. */
  integral?: bigint
}

/** Asks for the cells of a meter that carries. They are always split by subject, since each has a level of its own. */
export type LevelQuery = SinkSelection & Omit<BreakdownQuery, "bySubject">

/** The bucket of all that comes before a window. */
export const OPENING = -1

/** Of the bucket `OPENING`, only `changes.last` is read. `source` is null unless it is asked for. */
export type LevelCell = Pick<BreakdownCell, "bucket" | "values" | "eventCount"> & {
  subject: string
  source: string | null
  lastSequence: number
  /** Null when every event is a correction or is voided by one. */
  changes: Changes | null
}

/** Where the log of some meters lives. Each method is given the host's Postgres, to use or to ignore. */
export interface UsageSink {
  /** Called before an append takes its locks, so that a sink that does not answer holds none. */
  open?(sql: Sql): Promise<void>
  /** Appends events with distinct keys. The first write of a key wins for ever, and a retry is safe. */
  append(sql: Sql, events: KeyedEvent[]): Promise<AppendStatus[]>
  /** For a move: takes another sink's events as they are, skipping known keys. Called under their subjects' locks. */
  restore?(sql: Sql, events: StoredEvent[]): Promise<void>
  /** Those of `keys` that it holds, in any order, with their metadata. */
  find(sql: Sql, keys: string[]): Promise<StoredEvent[]>
  /** In `(occurredAt, key)` order. */
  list(sql: Sql, query: EventQuery): Promise<StoredEvent[]>
  /** With `fromRows`, trusts nothing but the rows and writes nothing. */
  measure(sql: Sql, selections: SinkSelection[], options: { fromRows: boolean }): Promise<SinkMeasure[]>
  /** What `measure` would give for each line, from one pass over each group's events. */
  measureLines?(sql: Sql, groups: LineGroup[], options: { fromRows: boolean }): Promise<SinkMeasure[][]>
  /** Each line's total without its hashes, for amounts so far. */
  totalLines?(sql: Sql, groups: LineGroup[]): Promise<LineTotal[][]>
  /** The cells that have events, in any order. */
  breakdown(sql: Sql, query: BreakdownQuery): Promise<BreakdownCell[]>
  /** For each subject, the meters on which it has any event. */
  metersOf(sql: Sql, subjects: string[]): Promise<string[][]>
  /** Removes the metadata of events that occurred before `before`. Called under the subject's lock. */
  clearMetadata(sql: Sql, subject: string, before: number): Promise<void>
  /** Removes all of a subject's events and metadata. Called under the subject's lock. */
  erase(sql: Sql, subject: string): Promise<void>
  /** For a sink that only notes the two above: carries them out, once their transaction has committed. */
  finishDeletions?(sql: Sql, subjects: string[]): Promise<void>
  /** Background work, once a minute. */
  maintain?(sql: Sql): Promise<void>
  /** For a sink that keeps rollups: compares those of `subjects` with its rows. */
  checkRollups?(sql: Sql, subjects: string[], repair: boolean): Promise<RollupCheck["wrong"]>
  close?(): Promise<void>
}
