import type {
  BreakdownCell,
  BreakdownQuery,
  EventQuery,
  LevelCell,
  LevelQuery,
  LineGroup,
  LineTotal,
  SinkMeasure,
  SinkSelection,
  StoredEvent,
} from "../sink"

/** The numbers of the inserts that count, as ranges `[first, end)` in order. */
export type Committed = [first: number, end: number][]

/**
 * What a database outside Postgres must do to be a sink. It needs no transactions and no unique keys. Every
 * read must leave out the rows whose insert is not in `committed`, and see all of those whose insert is.
 */
export interface EventStore {
  /** For a store that refuses an insert while another runs. All processes then take turns. */
  readonly oneInsertAtATime?: boolean
  /** Called first, and again after a failure. With `hasEvents`, missing tables are a fault. */
  open(state: { hasEvents: boolean }): Promise<void>
  /** Stores each event with the number `insert`, and resolves once all are durable. It may fail halfway. */
  insert(events: StoredEvent[], insert: number): Promise<void>
  find(keys: string[], committed: Committed): Promise<StoredEvent[]>
  list(query: EventQuery, committed: Committed): Promise<StoredEvent[]>
  measure(selections: SinkSelection[], committed: Committed): Promise<SinkMeasure[]>
  /** What `measure` would give for each line, from one pass over each group's events. */
  measureLines?(groups: LineGroup[], committed: Committed): Promise<SinkMeasure[][]>
  /** The same without hashes, for amounts so far. */
  totalLines?(groups: LineGroup[], committed: Committed): Promise<LineTotal[][]>
  /** Without it, a meter that carries is read through `list`, from its first event on. */
  levels?(queries: LevelQuery[], committed: Committed): Promise<LevelCell[][]>
  breakdown(query: BreakdownQuery, committed: Committed): Promise<BreakdownCell[]>
  /** Of the subject's rows with a sequence below `sequence`, committed or not, those that occurred before `before`. */
  clearMetadata(subject: string, sequence: number, before: number): Promise<void>
  /** The subject's rows with a sequence below `sequence`, committed or not. */
  erase(subject: string, sequence: number): Promise<void>
  close?(): Promise<void>
}
