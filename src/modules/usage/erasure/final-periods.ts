import { ALL_TIME } from "../../../core/time"
import type { Window } from "../../../core/time"
import type { Context } from "../context"
import { deleteSubscription, openDuePeriods } from "../subscriptions/schedule"
import { cutShort, insertPeriods, selectPeriods } from "../periods/store"
import type { NewPeriod, PeriodRow } from "../periods/store"
import { defaultTerms } from "../plans/catalogue"
import { usageInGaps } from "../billing/uncovered"
import type { Sql } from "../log/sink"

export async function mayOwe({ database, options }: Context, subject: string): Promise<boolean> {
  if (options.billing.rates?.length) return true
  const [{ found }] = await database.reads.query<{ found: boolean }>(
    `select exists (select from usage_period where subject_id = s.known and not erased)
       or exists (select from usage_subscription where subject_id = s.known) as found
     from usage_subject_id($1) as s(known)`,
    [subject],
  )
  return found
}

export type LockedSubject = { subject: string; subjectId: number; now: number }

/** Leaves the subject with no subscription, and with ended periods over all that it can be billed for. */
export async function endPeriods(context: Context, sql: Sql, locked: LockedSubject): Promise<void> {
  const { subject, subjectId, now } = locked
  const terms = defaultTerms(context.options)
  await openDuePeriods(sql, context.options, [subjectId], now)
  await deleteSubscription(sql, subjectId)
  await sql.query(
    `delete from usage_period where subject_id = $1 and closed_ms is null and (from_ms > $2 or (terms is null and $3))`,
    [subjectId, now, terms === null],
  )
  const last = await endLastPeriod(sql, locked)

  // Events that are dated ahead are erased too, so the last period reaches far enough to bill them.
  const usage = last || terms?.rates?.length ? await usageInGaps(context, sql, [subject], ALL_TIME) : []
  const end = usage.reduce((latest, { lastOccurredAt }) => Math.max(latest, lastOccurredAt!), now) + 1
  const followsLast = (gap: Window): boolean => gap.from === last?.to
  if (usage.some(followsLast)) {
    await sql.query(
      "update usage_period set to_ms = $2, late_sequence = nextval('usage_sequence') where id = $1",
      [last!.id, end],
    )
  }

  // A host that closes periods by hand has opened none for the latest usage.
  const gaps = new Map<number, NewPeriod>()
  for (const { meter, firstOccurredAt, ...gap } of usage) {
    if (followsLast(gap) || !terms?.rates?.some((rate) => rate.meter === meter)) continue
    const to = Math.min(gap.to, end)
    const from = Math.min(firstOccurredAt!, Math.max(gap.from, now), gaps.get(to)?.from ?? Infinity)
    gaps.set(to, { subject, subjectId, from, to, quotaFrom: from, choice: null, terms })
  }
  await insertPeriods(sql, [...gaps.values()])
  await sql.query("update usage_period set is_last = true where subject_id = $1 and to_ms > $2", [
    subjectId,
    now,
  ])
}

/** The period that runs now, which this ends, or the one that an unfinished erasure has ended. */
async function endLastPeriod(sql: Sql, { subjectId, now }: LockedSubject): Promise<PeriodRow | null> {
  const [latest] = await selectPeriods(sql, "where subject_id = $1 order by to_ms desc limit 1", [subjectId])
  if (!latest || latest.erased) return null
  if (latest.isLast) return latest
  if (latest.closedAt !== null || latest.to <= now) return null
  return { ...latest, to: await cutShort(sql, latest, now + 1) }
}
