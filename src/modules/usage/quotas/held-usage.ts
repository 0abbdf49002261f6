import { UsageError } from "../../../core/errors"
import type { KeyedEvent } from "../../../core/events/event"
import { iso } from "../../../core/time"
import type { Sql } from "../database/sql"
import type { PeriodEnd } from "../periods/search"
import type { Plans } from "../plans/plans"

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

/** A reservation's id says when it was granted, so that any process knows that without the database. */
export function withGrantTime(reservationId: string, now: number): string {
  return reservationId.replace("_", `_${now}_`)
}

/**
 * Where the period that granted a hold is not known, the instant of the grant is the latest that is sure to lie in it.
 * Only sums are moved there, since on another meter the order of events can matter.
 */
export function datedByGrant(reservationId: string, events: KeyedEvent[], plans: Plans): KeyedEvent[] {
  // An id from release 0.1.0 has no time.
  const grantedAt = Number(/^ursv_(\d{13})_/.exec(reservationId)?.[1] ?? Infinity)
  return events.map((event) =>
    event.occurredAt > grantedAt && plans.isSum(event.meter) ? { ...event, occurredAt: grantedAt } : event,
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
