import { getHeapStatistics } from "node:v8"
import { UsageError } from "../../../core/errors"
import type { KeyedEvent } from "../../../core/events/event"

const HEAP_BYTES = getHeapStatistics().heap_size_limit

/** What one queue or cache may hold. A share of the heap suits a small container and a large server alike. */
export const QUEUE_BYTES = Math.floor(HEAP_BYTES / 16)
/** One call may be larger than a queue, which then holds nothing else. */
export const CALL_BYTES = Math.floor(HEAP_BYTES * 0.45)
/** Half a buffer at most, so that callers fill one half while the sink takes the other. */
export const BATCH_BYTES = Math.min(QUEUE_BYTES / 2, 32 * 1024 * 1024)
/** How much of a large call is encoded or sent in one go, since either copies it. */
const PIECE_BYTES = 8 * 1024 * 1024

/** The object, its key and its numbers. */
const EVENT_OVERHEAD_BYTES = 300
/** The promises and closures of a call that waits. */
export const CALL_OVERHEAD_BYTES = 1_000

type Texts = Pick<KeyedEvent, "meter" | "subject"> &
  Partial<Record<"source" | "properties" | "metadata", string | null>>

/** At two bytes a character, which is what a text takes once it holds a single one outside Latin-1. */
export function eventBytes({ meter, subject, source, properties, metadata }: Texts): number {
  const optional = (source?.length ?? 0) + (properties?.length ?? 0) + (metadata?.length ?? 0)
  return EVENT_OVERHEAD_BYTES + 2 * (meter.length + subject.length + optional)
}

export function bytesOf(events: Texts[]): number {
  let bytes = 0
  for (const event of events) bytes += eventBytes(event)
  return bytes
}

/** The events in order, in pieces that stop once they reach `PIECE_BYTES`. */
export function inPieces(events: KeyedEvent[]): KeyedEvent[][] {
  const pieces: KeyedEvent[][] = []
  let [start, bytes] = [0, 0]
  for (let end = 1; end < events.length; end++) {
    bytes += eventBytes(events[end - 1])
    if (bytes < PIECE_BYTES) continue
    pieces.push(events.slice(start, end))
    ;[start, bytes] = [end, 0]
  }
  return [...pieces, start === 0 ? events : events.slice(start)]
}

export function overloaded(): UsageError {
  const message = "Calls arrive faster than they are stored. These events were not accepted."
  // A stack trace would keep alive the closures in it, and with them the events that are refused to save memory.
  return Object.assign(new UsageError("unavailable", message), { stack: `UsageError: ${message}` })
}

/** Bounds the memory of calls that wait, for when callers do not await them or are many. */
export class WaitingBytes {
  private held = 0

  /** Throws if those who already wait have used up the room. */
  hold(eventBytes: number): Disposable {
    const bytes = eventBytes + CALL_OVERHEAD_BYTES
    if (this.held >= QUEUE_BYTES) throw overloaded()
    this.held += bytes
    return { [Symbol.dispose]: () => void (this.held -= bytes) }
  }
}
