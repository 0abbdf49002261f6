import { UsageError } from "../../core/errors"

/** The events of one request, with the names by which their producer knows them. */
export type Batch = {
  events: unknown[]
  /** Such as `events[3].quantity` or `line 4: data.quantity`. Without a field, the event itself. */
  nameOf(index: number, field?: string): string
}

export function refuseOver(maxEvents: number, count: number): void {
  if (count > maxEvents) {
    throw new UsageError(
      "too_large",
      `body: has more than ${maxEvents} events: send them in several requests`,
    )
  }
}

/** How many events are read between two turns of the event loop. */
export const SLICE = 500
