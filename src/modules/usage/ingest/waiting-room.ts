import type { KeyedEvent } from "../../../core/events/event"
import { CALL_OVERHEAD_BYTES, QUEUE_BYTES } from "../context/memory"

/** This many buffers' worth of events may wait, while flushes succeed. */
const WAITING_BUFFERS = 10

/** The calls that found the buffer full, in order. Each holds its own events, so they are bounded too. */
export class WaitingRoom<Call extends { events: KeyedEvent[]; bytes: number }> {
  calls: Call[] = []
  events = 0
  private bytes = 0

  constructor(private readonly bufferCapacity: number) {}

  get isFull(): boolean {
    return this.events >= WAITING_BUFFERS * this.bufferCapacity || this.bytes >= QUEUE_BYTES
  }

  add(call: Call): void {
    this.calls.push(call)
    this.count(call, 1)
  }

  /** Lets calls out from the front for as long as `takes` takes them. */
  release(takes: (call: Call) => boolean): void {
    let taken = 0
    while (taken < this.calls.length && takes(this.calls[taken])) this.count(this.calls[taken++], -1)
    this.calls.splice(0, taken)
  }

  private count({ events, bytes }: Call, sign: 1 | -1): void {
    this.events += sign * events.length
    this.bytes += sign * (bytes + CALL_OVERHEAD_BYTES)
  }
}
