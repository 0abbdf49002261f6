import { cancelSubscriptionSchema, subscribeSchema } from "../../../contracts/periods"
import type { Subscription } from "../../../contracts/periods"
import { parse } from "../../../core/input"
import type { Pair } from "../../../core/quotas/quota"
import { quotaMeters } from "../../../core/rating/term-rules"
import { iso } from "../../../core/time"
import type { Context } from "../context"
import type { Sql } from "../database/sql"
import { runningPeriod } from "../periods/store"
import type { PeriodRow } from "../periods/store"
import { applyCancellation, applySubscription, withStanding } from "./changes"
import { paidUntil, sameAssignment } from "./next-cycle"
import { readSubscription } from "./schedule"

export async function describeSubscription(
  sql: Sql,
  subject: string,
  subjectId: number,
  running: PeriodRow | undefined,
): Promise<Subscription | null> {
  const schedule = await readSubscription(sql, subjectId)
  const next = schedule?.carried.cancelled ? null : schedule
  const current = running?.assignment ?? next?.assignment
  if (!current) return null
  const changes = next && !(running?.assignment && sameAssignment(running.assignment, next.assignment))
  const trialEndsAt = running?.trial ? running.to : next?.carried.trialEndsAt
  return {
    subject,
    ...current,
    pending: changes
      ? { ...next.assignment, startsAt: next.carried.year?.advance.endsAt ?? iso(next.nextAt) }
      : null,
    trialEndsAt: trialEndsAt === undefined ? null : iso(trialEndsAt),
    endsAt: next ? null : iso(paidUntil(running!)),
  }
}

export class Subscriptions {
  constructor(
    private readonly context: Context,
    private readonly onOwnQuota: (pair: Pair) => Promise<void>,
  ) {}

  async subscribe(input: unknown): Promise<Subscription> {
    const request = parse(subscribeSchema, input)
    const { subject, overrides } = request
    const { subscription, inAdvance } = await withStanding(this.context, request, async (sql, standing) => {
      const { subjectId } = standing
      const { now, inAdvance } = await applySubscription(this.context, sql, request, standing)
      const running = await runningPeriod(sql, subjectId, now)
      return { subscription: (await describeSubscription(sql, subject, subjectId, running))!, inAdvance }
    })
    // A quota that only an override sets is watched from the time that it has a counter.
    for (const { meter } of quotaMeters(overrides ?? {})) await this.onOwnQuota({ subject, meter })
    if (inAdvance.length > 0) await this.context.outbox.deliver()
    return subscription
  }

  async cancel(input: unknown): Promise<Subscription | null> {
    const request = parse(cancelSubscriptionSchema, input)
    return withStanding(this.context, request, async (sql, standing) => {
      const { endedPeriodId } = await applyCancellation(sql, request, standing)
      return endedPeriodId
        ? null
        : describeSubscription(sql, request.subject, standing.subjectId, standing.running)
    })
  }
}
