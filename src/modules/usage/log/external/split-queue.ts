import type { KeyedEvent } from "../../../../core/events/event"
import type { EventQueue, Flusher, Scope, Submitted } from "../../ingest/flusher"
import type { Journal } from "../../ingest/journal"

/** The meters of other sinks queue apart, so that an outage there does not hold up those in Postgres. */
export class SplitQueue implements EventQueue {
  readonly flushers: Flusher[]

  constructor(
    private readonly postgres: Flusher,
    private readonly external: Flusher,
    private readonly isExternal: (event: KeyedEvent) => boolean,
    private readonly journal: Journal,
  ) {
    this.flushers = [postgres, external]
  }

  /** A call to both kinds of sink is shared out only if it cannot fail. One that has to wait stays whole. */
  submit(events: KeyedEvent[], wait: boolean): Promise<Submitted> | null {
    const [inPostgres, external] = this.share(events)
    if (external.length === 0) return this.postgres.submit(events, wait)
    const waits = wait || this.external.commitsFirst
    if (waits || inPostgres.length === 0 || !this.tryQueueBoth(inPostgres, external, false))
      return this.external.submit(events, wait)
    // The disk may have filled up between the two parts.
    return this.journal.writable ? null : this.flush().then(() => null)
  }

  tryQueue(events: KeyedEvent[], evenIfFull = false): boolean {
    const [inPostgres, external] = this.share(events)
    if (external.length === 0) return this.postgres.tryQueue(events, evenIfFull)
    if (inPostgres.length === 0) return this.external.tryQueue(events, evenIfFull)
    return this.tryQueueBoth(inPostgres, external, evenIfFull)
  }

  /** With `meter`, the other sinks are waited for only if their buffer holds some of it. */
  async flush({ meter }: Scope = {}): Promise<void> {
    const { postgres, external } = this
    if (!external.contains((event) => meter === undefined || event.meter === meter)) return postgres.flush()
    const flushes = [postgres.flush(), external.flush()]
    // At a stop, one must not cut the other short.
    await Promise.allSettled(flushes)
    await Promise.all(flushes)
  }

  private share(events: KeyedEvent[]): [inPostgres: KeyedEvent[], external: KeyedEvent[]] {
    const shares: [KeyedEvent[], KeyedEvent[]] = [[], []]
    for (const event of events) shares[this.isExternal(event) ? 1 : 0].push(event)
    return shares
  }

  private tryQueueBoth(inPostgres: KeyedEvent[], external: KeyedEvent[], evenIfFull: boolean): boolean {
    const fits = this.postgres.takesAtOnce(inPostgres) && this.external.takesAtOnce(external)
    return (
      (fits || evenIfFull) &&
      this.postgres.tryQueue(inPostgres, evenIfFull) &&
      this.external.tryQueue(external, true)
    )
  }
}
