import { setImmediate } from "node:timers/promises"
import { UsageError } from "../../core/errors"

/** The events of one request, with the names by which their producer knows them. */
export type Batch = {
  events: unknown[]
  onlyCloudEvents?: true
  /** Such as `events[3].quantity` or `line 4: data.quantity`. Without a field, the event itself. */
  nameOf(index: number, field?: string): string
}

export function inProducersTerms(error: unknown, batch: Batch): unknown {
  if (!(error instanceof UsageError)) return error
  const message = error.message.replace(
    /(?<=^|; )events\[(\d+)\](?:\.(\w+))?/g,
    (_, index: string, field?: string) => batch.nameOf(Number(index), field),
  )
  return new UsageError(error.type, message)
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

/** Twice: called from an I/O callback, one immediate runs before any other socket is read. */
export async function letOthersRun(): Promise<void> {
  await setImmediate()
  await setImmediate()
}
