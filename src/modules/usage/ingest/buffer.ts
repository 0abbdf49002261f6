import { QUEUE_BYTES } from "../context/memory"

/** `bytes` is the memory that its events take. */
export type Buffered = { events: unknown[]; bytes: number; queuedAt: number }

/** The calls that wait for a flush, in order. It has no timer and does no I/O. */
export class EventBuffer<Entry extends Buffered> {
  /** Events held, those of the batch in flight included. */
  size = 0
  bytes = 0
  /** Calls ever added and ever finished: a flush is through once the second reaches the first. */
  added = 0
  finished = 0
  private queued: Entry[] = []
  private inFlight: Entry[] = []

  constructor(readonly capacity: number) {}

  /** A call larger than the whole buffer fits an empty one. */
  hasRoomFor(count: number, bytes = 0): boolean {
    return this.size === 0 || (this.size + count <= this.capacity && this.bytes + bytes <= QUEUE_BYTES)
  }

  get oldestQueuedAt(): number | null {
    return (this.inFlight[0] ?? this.queued[0])?.queuedAt ?? null
  }

  get entries(): Entry[] {
    return [...this.inFlight, ...this.queued]
  }

  add(entry: Entry): void {
    this.queued.push(entry)
    this.size += entry.events.length
    this.bytes += entry.bytes
    this.added++
  }

  /** Whole calls from the front: at least one, and no more than reach `most` events or `mostBytes`. */
  takeBatch(most: number, mostBytes: number): Entry[] {
    let calls = 0
    for (
      let events = 0, bytes = 0;
      calls < this.queued.length && events < most && bytes < mostBytes;
      calls++
    ) {
      events += this.queued[calls].events.length
      bytes += this.queued[calls].bytes
    }
    this.inFlight = this.queued.splice(0, calls)
    return this.inFlight
  }

  finishBatch(): void {
    for (const { events, bytes } of this.inFlight) {
      this.size -= events.length
      this.bytes -= bytes
    }
    this.finished += this.inFlight.length
    this.inFlight = []
  }

  /** Puts the failed batch back at the front, then removes and returns the calls that `giveUp` picks. */
  restoreBatch(giveUp: (entry: Entry) => boolean): Entry[] {
    const { givenUp = [], kept = [] } = Object.groupBy(this.entries, (entry) =>
      giveUp(entry) ? "givenUp" : "kept",
    )
    this.inFlight = givenUp
    this.queued = kept
    this.finishBatch()
    return givenUp
  }
}
