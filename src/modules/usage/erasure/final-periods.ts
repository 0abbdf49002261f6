import { ALL_TIME } from "../../../core/time"
import type { Window } from "../../../core/time"
import { usageInGaps } from "../billing/uncovered"
import type { Context } from "../context"
import type { Sql } from "../database/sql"
import { deleteUnbillable, markLastPeriods, stretchPeriod } from "../periods/erase"
import { cutShort, insertPeriods, latestPeriod, periodByHand } from "../periods/store"
import type { NewPeriod, PeriodRow } from "../periods/store"
import { coverageOf } from "../subscriptions/coverage"
import { openDuePeriods } from "../subscriptions/opening"
import { deleteSubscriptions } from "../subscriptions/schedule"

export async function mayOwe({ database, plans }: Context, subject: string): Promise<boolean> {
  if (plans.lastRead.defaultTerms?.rates?.length) return true
  const [covered] = await coverageOf(database.writes, [subject], ALL_TIME)
  return covered.some(({ erased }) => !erased)
}

export type LockedSubject = { subject: string; subjectId: number; now: number }

/** Leaves the subject with no subscription, and with ended periods over all that it can be billed for. */
export async function endPeriods(context: Context, sql: Sql, locked: LockedSubject): Promise<void> {
  const { subject, subjectId, now } = locked
  const terms = context.plans.lastRead.defaultTerms
  await openDuePeriods(context, sql, [subjectId], now)
  await deleteSubscriptions(sql, [subjectId])
  await deleteUnbillable(sql, subjectId, now, terms === null)
  const last = await endLastPeriod(sql, locked)

  // Events that are dated ahead are erased too, so the last period reaches far enough to bill them.
  const usage = last || terms?.rates?.length ? await usageInGaps(context, sql, [subject], ALL_TIME) : []
  const end = usage.reduce((latest, { lastOccurredAt }) => Math.max(latest, lastOccurredAt!), now) + 1
  const followsLast = (gap: Window): boolean => gap.from === last?.to
  if (usage.some(followsLast)) await stretchPeriod(sql, last!.id, end)

  // A host that closes periods by hand has opened none for the latest usage.
  const gaps = new Map<number, NewPeriod>()
  for (const { meter, firstOccurredAt, ...gap } of usage) {
    if (followsLast(gap) || !terms?.rates?.some((rate) => rate.meter === meter)) continue
    const to = Math.min(gap.to, end)
    const from = Math.min(firstOccurredAt!, Math.max(gap.from, now), gaps.get(to)?.from ?? Infinity)
    gaps.set(to, periodByHand({ subject, subjectId, from, to, terms }))
  }
  await insertPeriods(sql, [...gaps.values()])
  await markLastPeriods(sql, subjectId, now)
}

/** The period that runs now, which this ends, or the one that an unfinished erasure has ended. */
async function endLastPeriod(sql: Sql, { subjectId, now }: LockedSubject): Promise<PeriodRow | null> {
  const latest = await latestPeriod(sql, subjectId)
  if (!latest || latest.erased) return null
  if (latest.isLast) return latest
  if (latest.closedAt !== null || latest.to <= now) return null
  return { ...latest, to: await cutShort(sql, latest, now + 1) }
}
