import type { KeyedEvent } from "../../../core/event"
import { meterOptions, POSTGRES_SINK } from "../options"
import type { UsageOptions } from "../options"
import { Flusher } from "./flusher"
import type { FlusherParts } from "./flusher"

/** Calls that hold a meter of another sink queue apart, so that its outage does not hold up those for Postgres. */
export class Flushers {
  readonly postgres: Flusher
  readonly outside: Flusher | null
  readonly all: Flusher[]

  constructor(private readonly parts: FlusherParts & { options: UsageOptions }) {
    const { options, write } = parts
    this.postgres = new Flusher(parts)
    this.outside =
      options.providers.length === 0
        ? null
        : new Flusher({
            ...parts,
            options: { ...options, maxBufferedEvents: options.maxBufferedOutside },
            // Whole batches, since such a sink pays more for each append than for each event.
            write: (events) => write(events, true),
          })
    this.all = this.outside ? [this.postgres, this.outside] : [this.postgres]
  }

  /** A call stays whole, since it is accepted or refused as one. */
  for(events: KeyedEvent[]): Flusher {
    const isOutside = ({ meter }: KeyedEvent): boolean =>
      meterOptions(this.parts.options, meter).sink !== POSTGRES_SINK
    return this.outside && events.some(isOutside) ? this.outside : this.postgres
  }

  /** With `meter`, the other sinks are waited for only if their calls hold some of it. */
  async flush(meter?: string): Promise<void> {
    const { postgres, outside } = this
    if (!outside?.holds((event) => meter === undefined || event.meter === meter)) return postgres.flush()
    const flushes = [postgres.flush(), outside.flush()]
    // At a stop, one must not cut the other short.
    await Promise.allSettled(flushes)
    await Promise.all(flushes)
  }
}
