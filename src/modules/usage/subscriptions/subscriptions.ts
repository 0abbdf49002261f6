import { setTimeout as sleep } from "node:timers/promises"
import { cancelSubscriptionSchema, subscribeSchema } from "../../../contracts/periods"
import type { Subscription } from "../../../contracts/periods"
import { calendarWindow } from "../../../core/calendar"
import { UsageError } from "../../../core/errors"
import { parse } from "../../../core/input"
import type { Pair } from "../../../core/quotas/quota"
import { CURRENCY_REQUIRED, lacksCurrency } from "../../../core/rating/terms"
import { iso } from "../../../core/time"
import type { Context } from "../context"
import { underSubjectLock } from "../database/locks"
import type { Sql } from "../database/sql"
import { whyNoQuota } from "../options"
import { cutShort, latestPeriod, periodsOfSubject, runningPeriod } from "../periods/store"
import type { PeriodRow } from "../periods/store"
import { nextCycle, sameAssignment } from "./next-cycle"
import type { Request, Standing } from "./next-cycle"
import { deleteSubscription, openDuePeriods, readSubscription, saveSubscriptions } from "./schedule"

export async function describeSubscription(
  sql: Sql,
  subject: string,
  subjectId: number,
  running: PeriodRow | undefined,
): Promise<Subscription | null> {
  const next = await readSubscription(sql, subjectId)
  const current = running?.assignment ?? next?.assignment
  if (!current) return null
  const changes = next && !(running?.assignment && sameAssignment(running.assignment, next.assignment))
  return {
    subject,
    ...current,
    pending: changes ? { ...next.assignment, startsAt: iso(next.nextAt) } : null,
    endsAt: next ? null : iso(running!.to),
  }
}

export class Subscriptions {
  constructor(
    private readonly context: Context,
    private readonly onOwnQuota: (pair: Pair) => void,
  ) {}

  async subscribe(input: unknown): Promise<Subscription> {
    const { plans } = this.context
    const request = parse(subscribeSchema, input)
    const { subject } = request
    await this.checkPlan(request)

    const subscription = await this.change(request, async (sql, standing) => {
      const { subjectId, running } = standing
      const { assignment, nextAt, cuts } = await nextCycle(sql, request, standing)
      const now = cuts ? await cutShort(sql, running!, standing.now) : standing.now
      const quotaFrom = await this.quotaStart(sql, standing, nextAt)
      const terms = (await plans.read(sql)).termsOf(assignment)!
      await saveSubscriptions(sql, [{ subjectId, subject, assignment, terms, nextAt, quotaFrom }])
      await openDuePeriods(sql, plans, [subjectId], now)
      return (await describeSubscription(sql, subject, subjectId, await runningPeriod(sql, subjectId, now)))!
    })
    // A quota that only an override sets is watched from the time that it has a counter.
    for (const { meter } of request.overrides?.quotas ?? []) this.onOwnQuota({ subject, meter })
    return subscription
  }

  async cancel(input: unknown): Promise<Subscription | null> {
    const request = parse(cancelSubscriptionSchema, input)
    return this.change(request, async (sql, { subjectId, now, running }) => {
      await deleteSubscription(sql, subjectId)
      if (!running?.assignment || request.effective !== "now")
        return describeSubscription(sql, request.subject, subjectId, running)
      await cutShort(sql, running, now)
      return null
    })
  }

  /** Runs `work` under the subject's lock, once the periods that its old subscription owes are open. */
  private async change<Result>(
    { subject, effective }: Pick<Request, "subject" | "effective">,
    work: (sql: Sql, standing: Standing) => Promise<Result>,
  ): Promise<Result> {
    const { plans, database } = this.context
    // A period excludes its end, so the millisecond of usage recorded just before this call has to pass first.
    if (effective === "now") await sleep(2)
    return underSubjectLock(database.writes, subject, async (sql, subjectId, clock) => {
      // Never before a period that has begun or closed: one can start a millisecond ahead, and clocks step back.
      const ahead = await periodsOfSubject(sql, subjectId, clock)
      const now = Math.max(
        clock,
        ...ahead.map(({ from, to, assignment, closedAt }) =>
          closedAt !== null ? to : assignment ? from : 0,
        ),
      )
      await openDuePeriods(sql, plans, [subjectId], now)
      return work(sql, { subjectId, now, running: await runningPeriod(sql, subjectId, now) })
    })
  }

  private async checkPlan({ plan, overrides }: Request): Promise<void> {
    const { options, database, log, plans } = this.context
    const { byName } = await plans.read(database.writes)
    if (!byName.has(plan)) {
      const known = [...byName.keys()].join(", ") || "none is configured"
      throw new UsageError("invalid_data", `plan: "${plan}" is not one of the option plans (${known})`)
    }
    if (lacksCurrency({ ...byName.get(plan), ...overrides }))
      throw new UsageError("invalid_data", `overrides.currency: ${CURRENCY_REQUIRED}`)
    for (const [index, { meter }] of (overrides?.quotas ?? []).entries()) {
      const problem = whyNoQuota(options, meter, await log.sinkOf(database.writes, meter))
      if (problem) throw new UsageError("invalid_data", `overrides.quotas[${index}].meter: ${problem}`)
    }
  }

  /** A quota window that is still running goes on: that of a period cut short, or the month of the default terms. */
  private async quotaStart(
    sql: Sql,
    { subjectId, now, running }: Standing,
    startsAt: number,
  ): Promise<number> {
    const last = await latestPeriod(sql, subjectId, { erased: false })
    if (last && last.quotaTo > startsAt) return Math.min(last.quotaFrom, startsAt)
    const hadQuota = this.context.plans.lastRead.defaultQuotas.some(({ per }) => per === "period")
    const leavesDefaultTerms = !running && startsAt <= now
    return leavesDefaultTerms && hadQuota ? Math.min(calendarWindow(now, "month").from, startsAt) : startsAt
  }
}
