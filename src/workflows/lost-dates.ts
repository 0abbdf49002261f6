import { UsageError } from "../core/errors"
import type { UsageEventInput } from "../core/events/event"
import { camelCaseKeys } from "../core/input"

/** The engine turns an invalid Date into null, which in an event means now. */
export function refuseLostDates(events: UsageEventInput | UsageEventInput[]): void {
  const index = [events]
    .flat()
    .findIndex((event) => (camelCaseKeys(event) as UsageEventInput)?.occurredAt === null)
  if (index >= 0) {
    throw new UsageError(
      "invalid_data",
      `events[${index}].occurredAt: is null or an invalid Date: omit it to mean the present`,
    )
  }
}
