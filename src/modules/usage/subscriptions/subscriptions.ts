import { setTimeout as sleep } from "node:timers/promises"
import { calendarWindow } from "../../../core/calendar"
import { UsageError } from "../../../core/errors"
import { parse } from "../../../core/input"
import { cancelSubscriptionSchema, subscribeSchema } from "../../../contracts/periods"
import type { Subscription } from "../../../contracts/periods"
import { CURRENCY_REQUIRED, lacksCurrency } from "../../../core/rating/terms"
import { iso } from "../../../core/time"
import type { Window } from "../../../core/time"
import type { Context } from "../context"
import { underSubjectLock } from "../database/locks"
import { readHomes } from "../log/external/placement"
import { whyNoQuota } from "../options"
import type { ThresholdWatch } from "../quotas/thresholds"
import type { Sql } from "../log/sink"
import { nextCycle, sameChoice } from "./next-cycle"
import type { Request, Standing } from "./next-cycle"
import { deleteSubscription, openDuePeriods, readSubscription, saveSubscriptions } from "./schedule"
import { cutShort, selectPeriods } from "../periods/store"
import type { PeriodRow } from "../periods/store"
import { planTerms } from "../plans/catalogue"

export async function runningPeriod(
  sql: Sql,
  subjectId: number,
  now: number,
): Promise<PeriodRow | undefined> {
  return (
    await selectPeriods(sql, "where subject_id = $1 and to_ms > $2 and from_ms <= $2", [subjectId, now])
  )[0]
}

export async function describeSubscription(
  sql: Sql,
  subject: string,
  subjectId: number,
  running: PeriodRow | undefined,
): Promise<Subscription | null> {
  const next = await readSubscription(sql, subjectId)
  const current = running?.choice ?? next?.choice
  if (!current) return null
  const changes = next && !(running?.choice && sameChoice(running.choice, next.choice))
  return {
    subject,
    ...current,
    pending: changes ? { ...next.choice, startsAt: iso(next.nextAt) } : null,
    endsAt: next ? null : iso(running!.to),
  }
}

export class Subscriptions {
  constructor(
    private readonly context: Context,
    private readonly thresholds: ThresholdWatch,
  ) {}

  async subscribe(input: unknown): Promise<Subscription> {
    const { options } = this.context
    const request = parse(subscribeSchema, input)
    const { subject } = request
    await this.checkPlan(request)

    const subscription = await this.change(request, async (sql, standing) => {
      const { subjectId, running } = standing
      const { choice, nextAt, cuts } = await nextCycle(sql, request, standing)
      const now = cuts ? await cutShort(sql, running!, standing.now) : standing.now
      const quotaFrom = await this.quotaStart(sql, standing, nextAt)
      await saveSubscriptions(sql, [
        { subjectId, subject, choice, terms: planTerms(options, choice)!, nextAt, quotaFrom },
      ])
      await openDuePeriods(sql, options, [subjectId], now)
      return (await describeSubscription(sql, subject, subjectId, await runningPeriod(sql, subjectId, now)))!
    })
    // A quota that only an override sets is watched from the time that it has a counter.
    for (const { meter } of request.overrides?.quotas ?? []) this.thresholds.add({ subject, meter })
    return subscription
  }

  async cancel(input: unknown): Promise<Subscription | null> {
    const request = parse(cancelSubscriptionSchema, input)
    return this.change(request, async (sql, { subjectId, now, running }) => {
      await deleteSubscription(sql, subjectId)
      if (!running?.choice || request.effective !== "now")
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
    const { options, database } = this.context
    // A period excludes its end, so the millisecond of usage recorded just before this call has to pass first.
    if (effective === "now") await sleep(2)
    return underSubjectLock(database.reads, subject, async (sql, subjectId, clock) => {
      // Never before a period that has begun or closed: one can start a millisecond ahead, and clocks step back.
      const [{ now }] = await sql.query<{ now: number }>(
        `select greatest($2, max(from_ms) filter (where choice is not null), max(to_ms) filter (where closed_ms is not null)) as now
         from usage_period where subject_id = $1 and to_ms > $2`,
        [subjectId, clock],
      )
      await openDuePeriods(sql, options, [subjectId], now)
      return work(sql, { subjectId, now, running: await runningPeriod(sql, subjectId, now) })
    })
  }

  private async checkPlan({ plan, overrides }: Request): Promise<void> {
    const { options, database } = this.context
    if (!Object.hasOwn(options.plans, plan)) {
      const known = Object.keys(options.plans).join(", ") || "none is configured"
      throw new UsageError("invalid_data", `plan: "${plan}" is not one of the option plans (${known})`)
    }
    if (lacksCurrency({ ...options.plans[plan], ...overrides }))
      throw new UsageError("invalid_data", `overrides.currency: ${CURRENCY_REQUIRED}`)
    if (!overrides?.quotas) return
    const homes = await readHomes(database.reads)
    overrides.quotas.forEach(({ meter }, index) => {
      const problem = whyNoQuota(options, meter, homes.get(meter)?.sink)
      if (problem) throw new UsageError("invalid_data", `overrides.quotas[${index}].meter: ${problem}`)
    })
  }

  /** A quota window that is still running goes on: that of a period cut short, or the month of the default terms. */
  private async quotaStart(
    sql: Sql,
    { subjectId, now, running }: Standing,
    startsAt: number,
  ): Promise<number> {
    const [last] = await sql.query<Window>(
      `select quota_from_ms as "from", quota_to_ms as "to" from usage_period
       where subject_id = $1 and not erased order by to_ms desc limit 1`,
      [subjectId],
    )
    if (last && last.to > startsAt) return Math.min(last.from, startsAt)
    const hadQuota = this.context.options.billing.quotas?.some(({ per }) => per === "period")
    const leavesDefaultTerms = !running && startsAt <= now
    return leavesDefaultTerms && hadQuota ? Math.min(calendarWindow(now, "month").from, startsAt) : startsAt
  }
}
