import { UsageError } from "../../../core/errors"
import type { KeyedEvent } from "../../../core/events/event"
import { iso } from "../../../core/time"
import type { Sql } from "../database/sql"
import type { PeriodEnd } from "../periods/search"

/**
 * Held usage is billed on the terms that granted the hold. So its events are dated no later than the last instant
 * of that period, and cancelling or changing plan during the work changes nothing.
 */
export function datedWithin(period: PeriodEnd | undefined, events: KeyedEvent[]): KeyedEvent[] {
  return events.map((event) =>
    period?.subject === event.subject && event.occurredAt >= period.to
      ? { ...event, occurredAt: period.to - 1 }
      : event,
  )
}

/** An erasure writes the last bill, so work that is still to be settled would be on none. */
export async function refuseWhileHeld(transaction: Sql, subjectId: number, now: number): Promise<void> {
  const [{ expiresAt }] = await transaction.query<{ expiresAt: number | null }>(
    `select max(expires_ms) as "expiresAt" from usage_reservation
     where subject_id = $1 and expires_ms > $2 and settled_ms is null`,
    [subjectId, now],
  )
  if (expiresAt === null) return
  throw new UsageError(
    "not_allowed",
    `The subject has open reservations, whose usage belongs on its last bill. Settle them, or erase it once the last expires at ${iso(expiresAt)}.`,
  )
}
