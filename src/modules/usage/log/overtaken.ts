import type { KeyedEvent } from "../../../core/events/event"
import { hashParts } from "../../../core/events/key"
import { iso } from "../../../core/time"
import type { Sql } from "../database/sql"
import type { NewProblem } from "../notices/problems"
import { erasedKeys } from "./erased-keys"

const REASON =
  "It was accepted before its subject was erased, but reached the database only afterwards, so it was not billed."

/**
 * Finds those of the `dropped` events that an erasure overtook on their way to the log. Nothing in a problem may
 * lead back to the erased subject, so each keeps only its meter, its quantity and its time.
 */
export async function overtakenByErasure(sql: Sql, dropped: KeyedEvent[]): Promise<NewProblem[]> {
  if (dropped.length === 0 || sql.lockedSubjects) return []
  const erased = await sql.query<{ subject: string; erasedAt: number }>(
    `select subject, (select erased_ms from usage_subject where hash = usage_subject_hash(subject)) as "erasedAt"
     from unnest($1::text[]) as subject`,
    [[...new Set(dropped.map(({ subject }) => subject))]],
  )
  const erasedAt = new Map(erased.map((row) => [row.subject, row.erasedAt ?? 0]))
  const earlier = dropped.filter(({ subject, acceptedAt }) => acceptedAt < erasedAt.get(subject)!)
  const billed = await erasedKeys(sql, earlier)
  return earlier
    .filter(({ key }) => !billed.has(key))
    .map(({ key, meter, quantity, occurredAt }) => ({
      kind: "set_aside",
      meter,
      subject: null,
      reason: REASON,
      event: { meter, quantity, occurredAt: iso(occurredAt) },
      fingerprint: hashParts(["overtaken", key]),
    }))
}
