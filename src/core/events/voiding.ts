import type { JsonObject } from "../json"
import { CORRECTION_OF } from "./event"

type Voidable = { key: string; occurredAt: number; properties: JsonObject | null }

/**
 * Takes events in `(occurredAt, key)` order, and passes on those that count on a meter that is not a sum: all but
 * corrections and the events that they name.
 */
export class VoidFilter<Event extends Voidable> {
  /** A correction may sort before or after the event that it voids, but shares its instant. */
  private atLastInstant: Event[] = []

  constructor(private readonly count: (event: Event) => void) {}

  add(event: Event): void {
    if (event.occurredAt !== this.atLastInstant[0]?.occurredAt) this.flush()
    this.atLastInstant.push(event)
  }

  flush(): void {
    const voided = new Set<unknown>()
    for (const { key, properties } of this.atLastInstant) {
      if (properties && Object.hasOwn(properties, CORRECTION_OF))
        voided.add(key).add(properties[CORRECTION_OF])
    }
    for (const event of this.atLastInstant) if (!voided.has(event.key)) this.count(event)
    this.atLastInstant = []
  }
}
