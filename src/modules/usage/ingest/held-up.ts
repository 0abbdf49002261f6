import type { KeyedEvent } from "../../../core/events/event"
import type { EventQueue, Flusher, Scope, Submitted } from "./flusher"

/** A queue, together with the calls that it has handed over because their subject is locked for long. */
export class QueueWithHeldUp implements EventQueue {
  constructor(
    private readonly queue: EventQueue,
    readonly heldUp: Flusher,
  ) {}

  get flushers(): Flusher[] {
    return this.heldUp.buffer.size > 0 ? [...this.queue.flushers, this.heldUp] : this.queue.flushers
  }

  submit(events: KeyedEvent[], wait: boolean): Promise<Submitted> | null {
    return this.queueFor(events).submit(events, wait)
  }

  tryQueue(events: KeyedEvent[], evenIfFull?: boolean): boolean {
    return this.queueFor(events).tryQueue(events, evenIfFull)
  }

  async flush(scope: Scope = {}): Promise<void> {
    await this.queue.flush(scope)
    const isWanted = ({ meter, subject }: KeyedEvent): boolean =>
      meter === (scope.meter ?? meter) && subject === (scope.subject ?? subject)
    if (this.heldUp.contains(isWanted)) await this.heldUp.flush()
  }

  /** Once there is no room for more held-up calls, their subjects' callers wait for it, and nobody else. */
  private queueFor(events: KeyedEvent[]): EventQueue {
    if (this.heldUp.buffer.size === 0 || this.heldUp.takesAtOnce(events)) return this.queue
    const subjects = new Set(events.map(({ subject }) => subject))
    return this.heldUp.contains(({ subject }) => subjects.has(subject)) ? this.heldUp : this.queue
  }
}
