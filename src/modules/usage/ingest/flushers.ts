import type { KeyedEvent } from "../../../core/events/event"
import { isOutsidePostgres } from "../options"
import type { UsageOptions } from "../options"
import { Flusher } from "./flusher"
import type { FlusherParts, Submitted } from "./flusher"
import type { Journal } from "./journal"

type Parts = FlusherParts & {
  options: UsageOptions
  journal: Journal
  writeOutside: FlusherParts["write"]
}

/** The meters of other sinks queue apart, so that an outage there does not hold up those in Postgres. */
export class Flushers {
  readonly postgres: Flusher
  readonly outside: Flusher | null = null
  readonly all: Flusher[]

  constructor(private readonly parts: Parts) {
    this.postgres = new Flusher(parts)
    this.all = [this.postgres]
    if (parts.options.providers.length === 0) return
    const options = { ...parts.options, maxBufferedEvents: parts.options.maxBufferedOutside }
    this.outside = new Flusher({ ...parts, options, write: parts.writeOutside })
    this.all.push(this.outside)
  }

  /** A call to both kinds of sink is shared out only if it cannot fail. One that has to wait stays whole. */
  submit(events: KeyedEvent[], wait: boolean): Promise<Submitted> | null {
    const [inPostgres, outside] = this.share(events)
    if (outside.length === 0) return this.postgres.submit(events, wait)
    if (wait || inPostgres.length === 0 || !this.tryQueueBoth(inPostgres, outside, false))
      return this.outside!.submit(events, wait)
    // The disk may have filled up between the two parts.
    return this.parts.journal.writable ? null : this.flush().then(() => null)
  }

  /** As `Flusher.tryQueue`. */
  tryQueue(events: KeyedEvent[], evenIfFull = false): boolean {
    const [inPostgres, outside] = this.share(events)
    if (outside.length === 0) return this.postgres.tryQueue(events, evenIfFull)
    if (inPostgres.length === 0) return this.outside!.tryQueue(events, evenIfFull)
    return this.tryQueueBoth(inPostgres, outside, evenIfFull)
  }

  /** With `meter`, the other sinks are waited for only if their buffer holds some of it. */
  async flush(meter?: string): Promise<void> {
    const { postgres, outside } = this
    if (!outside?.holds((event) => meter === undefined || event.meter === meter)) return postgres.flush()
    const flushes = [postgres.flush(), outside.flush()]
    // At a stop, one must not cut the other short.
    await Promise.allSettled(flushes)
    await Promise.all(flushes)
  }

  private share(events: KeyedEvent[]): [inPostgres: KeyedEvent[], outside: KeyedEvent[]] {
    if (!this.outside) return [events, []]
    const shares: [KeyedEvent[], KeyedEvent[]] = [[], []]
    for (const event of events) shares[isOutsidePostgres(this.parts.options, event.meter) ? 1 : 0].push(event)
    return shares
  }

  private tryQueueBoth(inPostgres: KeyedEvent[], outside: KeyedEvent[], evenIfFull: boolean): boolean {
    const fits = this.postgres.takesAtOnce(inPostgres.length) && this.outside!.takesAtOnce(outside.length)
    return (
      (fits || evenIfFull) &&
      this.postgres.tryQueue(inPostgres, evenIfFull) &&
      this.outside!.tryQueue(outside, true)
    )
  }
}
