import { UsageError } from "../../../core/errors"
import type { KeyedEvent } from "../../../core/events/event"
import { BATCH_BYTES, bytesOf, inPieces, overloaded } from "../context/memory"
import { SubjectsBusy } from "../database/busy"
import type { WriteStatus } from "../log/log-writer"
import type { UsageOptions } from "../options"
import { EventBuffer } from "./buffer"
import type { Journal, Segment } from "./journal"
import { WaitingRoom } from "./waiting-room"

const FIRST_RETRY_MS = 100
const LONGEST_RETRY_MS = 5_000
const LONGEST_RETRY_WHILE_ASKED_MS = 1_000

type Settlers<Value> = { resolve(value: Value): void; reject(error: unknown): void }

/** A call is either in the journal, or its caller waits for the commit. */
type Entry = {
  events: KeyedEvent[]
  bytes: number
  queuedAt: number
  segment: Segment | null
  /** With `orJournal` the caller did not ask to wait, so in an outage the journal will do. */
  caller: (Settlers<Submitted> & { orJournal: boolean }) | null
}

type WaitingCall = Settlers<Submitted | Promise<Submitted>> &
  Pick<Entry, "events" | "bytes"> & { wait: boolean }

/** Null when the events were only queued. */
export type Submitted = WriteStatus[] | null

export type FlusherParts = {
  options: Pick<UsageOptions, "batchSize" | "flushIntervalMs" | "maxBufferedEvents">
  journal: Pick<Journal, "append" | "release">
  /** For a journal on a disk that goes with the process. */
  journalsOnlyInOutage: boolean
  isDown(): boolean
  /** With `whole`, a caller is told of a failure and may send anew, so no part may commit without the rest. */
  write(events: KeyedEvent[], whole: boolean): Promise<WriteStatus[]>
  onError(error: unknown): void
  /** Takes over the calls of a subject that is locked for long, so that the others go on. */
  heldUp?: Flusher
}

export type Scope = { meter?: string; subject?: string | null }

/** Where accepted events wait for the log: one `Flusher`, unless a provider is configured. */
export interface EventQueue {
  /** That of Postgres comes first. */
  readonly flushers: Flusher[]
  /** Among `flushers` while it has events. A flush of it may take as long as an erasure. */
  readonly heldUp?: Flusher
  /** Null when the events were queued at once. With no room to wait it throws, so that they are freed at once. */
  submit(events: KeyedEvent[], wait: boolean): Promise<Submitted> | null
  /** Queues the events only if that takes no waiting. `evenIfFull` is for a few that are already promised. */
  tryQueue(events: KeyedEvent[], evenIfFull?: boolean): boolean
  /** Resolves once all that was accepted so far, or at least that within `scope`, is in the log. A failed attempt rejects. */
  flush(scope?: Scope): Promise<void>
}

/** Moves events from callers through the journal and the buffer to the log, one batch at a time. */
export class Flusher implements EventQueue {
  readonly flushers = [this]
  readonly buffer: EventBuffer<Entry>
  readonly waiting: WaitingRoom<WaitingCall>
  lastFlush: { at: number; events: number; durationMs: number } | null = null
  failure: { error: unknown; at: number; count: number } | null = null
  private flushes: (Settlers<void> & { through: number })[] = []
  /** Somebody waits for the calls up to this one. */
  private wantedThrough = 0
  private flushing = false
  private stopped = false
  private timer: { dueAt: number; cancel(): void } | null = null

  constructor(private readonly parts: FlusherParts) {
    this.buffer = new EventBuffer(parts.options.maxBufferedEvents)
    this.waiting = new WaitingRoom(parts.options.maxBufferedEvents)
  }

  submit(events: KeyedEvent[], wait: boolean): Promise<Submitted> | null {
    if (this.takesAtOnce(events)) return this.enqueue(events, wait)
    this.want()
    if (this.failure) throw notAccepted(this.failure.error)
    if (this.waiting.isFull) throw overloaded()
    const bytes = bytesOf(events)
    return new Promise((resolve, reject) => this.waiting.add({ events, bytes, wait, resolve, reject }))
  }

  /** Whether a call that did not ask to wait has to all the same, since the journal may not outlive the process. */
  get commitsFirst(): boolean {
    return this.parts.journalsOnlyInOutage && !this.inOutage
  }

  /** One failure may be no more than a stale connection. */
  private get inOutage(): boolean {
    return this.parts.isDown() || (this.failure?.count ?? 0) > 1
  }

  takesAtOnce(events: KeyedEvent[]): boolean {
    return this.waiting.events === 0 && this.buffer.hasRoomFor(events.length, bytesOf(events))
  }

  tryQueue(events: KeyedEvent[], evenIfFull = false): boolean {
    const bytes = bytesOf(events)
    if (!evenIfFull && !this.buffer.hasRoomFor(events.length, bytes)) return false
    const segment = this.parts.journal.append(events)
    if (segment || evenIfFull) this.add({ events, bytes, queuedAt: performance.now(), segment, caller: null })
    if (this.parts.journalsOnlyInOutage) this.want()
    return segment !== null || evenIfFull
  }

  flush(): Promise<void> {
    if (this.buffer.size === 0) return Promise.resolve()
    if (this.stopped) return Promise.reject(this.failure!.error)
    this.want()
    return new Promise((resolve, reject) =>
      this.flushes.push({ through: this.buffer.added, resolve, reject }),
    )
  }

  contains(wanted: (event: KeyedEvent) => boolean): boolean {
    return this.buffer.size > 0 && this.buffer.entries.some(({ events }) => events.some(wanted))
  }

  /** Every event that this process holds and has not refused. */
  get unflushed(): KeyedEvent[] {
    return [...this.buffer.entries, ...this.waiting.calls].flatMap(({ events }) => events)
  }

  stop(): void {
    this.stopped = true
    this.timer?.cancel()
    this.fail(new UsageError("unavailable", "The application is stopping."))
  }

  private enqueue(events: KeyedEvent[], wait: boolean): Promise<Submitted> | null {
    if (this.stopped) return Promise.reject(notAccepted(this.failure!.error))
    if (this.failure && this.buffer.size === 0) this.forgetOldFailure(this.failure.at)
    const orJournal = !wait && this.commitsFirst
    if (!wait && !orJournal && this.tryQueue(events)) return null
    return new Promise((resolve, reject) => {
      const caller = { resolve, reject, orJournal }
      this.add({ events, bytes: bytesOf(events), queuedAt: performance.now(), segment: null, caller })
      this.want()
    })
  }

  private add(entry: Entry): void {
    if (this.failure && this.buffer.size === 0 && !this.stopped) this.forgetOldFailure(this.failure.at)
    this.buffer.add(entry)
    this.schedule()
  }

  /** With nothing to retry, no success has cleared it, and it would refuse a burst long after the outage. */
  private forgetOldFailure(at: number): void {
    if (performance.now() - at > LONGEST_RETRY_MS) this.failure = null
  }

  private want(): void {
    this.wantedThrough = this.buffer.added
    this.schedule()
  }

  private dueAt(): number {
    const asked = this.wantedThrough > this.buffer.finished
    if (this.failure) {
      const longest = asked ? LONGEST_RETRY_WHILE_ASKED_MS : LONGEST_RETRY_MS
      return this.failure.at + Math.min(FIRST_RETRY_MS * 2 ** (this.failure.count - 1), longest)
    }
    const { batchSize, flushIntervalMs } = this.parts.options
    const isBatch = this.buffer.size >= batchSize || this.buffer.bytes >= BATCH_BYTES
    return asked || isBatch ? 0 : this.buffer.oldestQueuedAt! + flushIntervalMs
  }

  private schedule(): void {
    if (this.flushing || this.stopped || this.buffer.size === 0) return
    const dueAt = this.dueAt()
    if (this.timer && this.timer.dueAt <= dueAt) return
    this.timer?.cancel()
    const start = (): void => void this.flushBatch()
    if (dueAt === 0) {
      // Not at once: the callers of this turn of the event loop share the round trip.
      const immediate = setImmediate(start)
      this.timer = { dueAt, cancel: () => clearImmediate(immediate) }
    } else {
      const timeout = setTimeout(start, Math.max(0, dueAt - performance.now()))
      this.timer = { dueAt, cancel: () => clearTimeout(timeout) }
    }
  }

  private async flushBatch(): Promise<void> {
    this.timer = null
    this.flushing = true
    const { batchSize, maxBufferedEvents } = this.parts.options
    // Half the buffer, and less after each failure, in case the batch was too large for the sink's time limit.
    const most = maxBufferedEvents / 2 ** (1 + (this.failure?.count ?? 0))
    const batch = this.buffer.takeBatch(Math.max(batchSize, most), BATCH_BYTES)
    const events = batch.length === 1 ? batch[0].events : batch.flatMap((entry) => entry.events)
    const startedAt = performance.now()
    try {
      const whole = batch.some(({ caller }) => caller)
      const statuses: WriteStatus[] = []
      // Sending copies the events, so a call far larger than a batch goes in pieces where it may.
      for (const piece of whole || bytesOf(events) <= 2 * BATCH_BYTES ? [events] : inPieces(events))
        for (const status of await this.parts.write(piece, whole)) statuses.push(status)
      this.lastFlush = {
        at: Date.now(),
        events: events.length,
        durationMs: Math.round(performance.now() - startedAt),
      }
      if (!this.stopped) this.succeed(batch, statuses)
    } catch (error) {
      if (error instanceof SubjectsBusy && !this.stopped) this.handOver(error.subjects)
      else {
        this.fail(error)
        this.parts.onError(error)
      }
    }
    this.flushing = false
    this.schedule()
  }

  private succeed(batch: Entry[], statuses: WriteStatus[]): void {
    this.failure = null
    this.buffer.finishBatch()
    let start = 0
    for (const { events, segment, caller } of batch) {
      if (segment) this.parts.journal.release(segment)
      caller?.resolve(statuses.slice(start, start + events.length))
      start += events.length
    }
    const pending = this.flushes.findIndex(({ through }) => through > this.buffer.finished)
    for (const { resolve } of this.flushes.splice(0, pending < 0 ? Infinity : pending)) resolve()

    this.waiting.release(({ events, bytes, wait, resolve }) => {
      const fits = this.buffer.hasRoomFor(events.length, bytes)
      if (fits) resolve(this.enqueue(events, wait))
      return fits
    })
    if (this.waiting.events > 0) this.want()
  }

  private handOver(busy: Set<string>): void {
    const isBusy = ({ subject }: KeyedEvent): boolean => busy.has(subject)
    const { heldUp, journal } = this.parts
    for (const entry of this.buffer.restoreBatch(({ events }) => events.some(isBusy))) {
      // A call that has returned can be split, once its busy part has a place of its own in the journal.
      const free = entry.caller ? [] : entry.events.filter((event) => !isBusy(event))
      const events = entry.events.filter(isBusy)
      const segment = free.length > 0 && journal.append(events)
      if (segment) this.buffer.add({ ...entry, events: free, bytes: bytesOf(free) })
      heldUp!.add(segment ? { ...entry, events, bytes: bytesOf(events), segment } : entry)
    }
    heldUp!.want()
    // The calls have changed places, so whoever waits for some now waits for all.
    for (const flush of this.flushes) flush.through = this.buffer.added
    this.want()
    this.succeed([], [])
  }

  private fail(error: unknown): void {
    this.failure = { error, at: performance.now(), count: (this.failure?.count ?? 0) + 1 }
    this.wantedThrough = 0
    for (const { caller } of this.buffer.restoreBatch((entry) => !this.keepsAfterFailure(entry)))
      caller!.reject(error)
    for (const { reject } of this.flushes.splice(0)) reject(error)
    const refusal = notAccepted(error)
    this.waiting.release(({ reject }) => {
      reject(refusal)
      return true
    })
  }

  /** A caller that only the disk makes wait gets a second attempt, and then the journal. */
  private keepsAfterFailure(entry: Entry): boolean {
    const { caller } = entry
    if (!caller) return true
    if (!caller.orJournal || this.stopped) return false
    if (!this.inOutage) return true
    entry.segment = this.parts.journal.append(entry.events)
    if (!entry.segment) return false
    entry.caller = null
    caller.resolve(null)
    return true
  }
}

function notAccepted(cause: unknown): UsageError {
  const reason =
    cause instanceof UsageError ? cause.message : "The usage log cannot be written: see the status."
  return new UsageError("unavailable", `${reason} These events were not accepted.`)
}
