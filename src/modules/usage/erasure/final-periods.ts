import { ALL_TIME } from "../../../core/time"
import type { Context } from "../context"
import { underSubjectLock } from "../database/locks"
import { deleteSubscription, openDuePeriods } from "../periods/schedule"
import { cutShort, insertPeriods } from "../periods/store"
import type { NewPeriod } from "../periods/store"
import { runningPeriod } from "../periods/subscriptions"
import { defaultTerms } from "../periods/terms"
import { usageInGaps } from "../periods/uncovered"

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

/** Leaves the subject with no subscription, and with ended periods over all that it can be billed for. */
export function endPeriods(context: Context, subject: string): Promise<number> {
  const { database, options } = context
  return underSubjectLock(database.reads, subject, async (sql, subjectId, now) => {
    const terms = defaultTerms(options)
    await openDuePeriods(sql, options, [subjectId], now)
    await deleteSubscription(sql, subjectId)
    await sql.query(
      `delete from usage_period where subject_id = $1 and closed_ms is null and (from_ms > $2 or (terms is null and $3))`,
      [subjectId, now, terms === null],
    )
    const found = await runningPeriod(sql, subjectId, now)
    const running = found?.closedAt === null ? found : null
    if (running) await cutShort(sql, running, now + 1)

    // Events that are dated ahead are erased too, so the last period reaches far enough to bill them.
    const usage = running || terms?.rates?.length ? await usageInGaps(context, sql, [subject], ALL_TIME) : []
    const end = usage.reduce((latest, { lastOccurredAt }) => Math.max(latest, lastOccurredAt!), now) + 1
    if (running) await cutShort(sql, running, end)

    // A host that closes periods by hand has opened none for the latest usage.
    const gaps = new Map<number, NewPeriod>()
    for (const { meter, firstOccurredAt, ...gap } of usage) {
      const isBilled = running && gap.from > now
      if (isBilled || !terms?.rates?.some((rate) => rate.meter === meter)) continue
      const to = Math.min(gap.to, end)
      const from = Math.min(firstOccurredAt!, gaps.get(to)?.from ?? Infinity)
      gaps.set(to, { subject, subjectId, from, to, quotaFrom: from, choice: null, terms })
    }
    await insertPeriods(sql, [...gaps.values()])
    return subjectId
  })
}
