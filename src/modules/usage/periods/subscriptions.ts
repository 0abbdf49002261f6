import type { z } from "zod"
import { calendarWindow } from "../../../core/calendar"
import { UsageError } from "../../../core/errors"
import { parse } from "../../../core/input"
import { canonicalJson } from "../../../core/json"
import { cancelSubscriptionSchema, subscribeSchema } from "../../../core/requests/periods"
import type { PlanChoice, Subscription } from "../../../core/requests/periods"
import { iso } from "../../../core/time"
import type { Context } from "../context"
import { underSubjectLock } from "../database/locks"
import { whyNoQuota } from "../options"
import type { ThresholdWatch } from "../quotas/thresholds"
import type { Sql } from "../sink"
import { deleteSubscription, openDuePeriods, readSubscription, saveSubscriptions } from "./schedule"
import { cutShort, selectPeriods } from "./store"
import type { PeriodRow } from "./store"
import { planTerms } from "./terms"

type Request = z.output<typeof subscribeSchema>

const sameChoice = (left: PlanChoice, right: PlanChoice): boolean =>
  canonicalJson(left) === canonicalJson(right)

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
    const { options, database } = this.context
    const request = parse(subscribeSchema, input)
    const { subject } = request
    this.checkPlan(request)

    const subscription = await underSubjectLock(database.reads, subject, async (sql, subjectId, now) => {
      await openDuePeriods(sql, options, [subjectId], now)
      const running = await runningPeriod(sql, subjectId, now)
      const current = running?.choice ?? (await readSubscription(sql, subjectId))?.choice
      const choose = (anchor: number): PlanChoice => ({
        plan: request.plan,
        overrides: request.overrides ?? null,
        anchor: iso(request.anchor ?? anchor),
        interval: request.interval ?? current?.interval ?? "month",
        timeZone: request.timeZone ?? current?.timeZone ?? "UTC",
      })

      // Asking again for what is running changes nothing, so that a retry never bills a second base amount.
      const kept = current && choose(Date.parse(current.anchor))
      const unchanged = kept && running?.choice && sameChoice(kept, running.choice)
      const cutAt =
        running && request.effective === "now" && !unchanged ? await cutShort(sql, running, now) : null
      const [{ lastEnd }] = await sql.query<{ lastEnd: number }>(
        `select coalesce(max(to_ms), 0) as "lastEnd" from usage_period where subject_id = $1`,
        [subjectId],
      )
      const keepsCycle =
        kept && cutAt === null && kept.interval === current.interval && kept.timeZone === current.timeZone
      const choice = keepsCycle ? kept : choose(Math.max(now, lastEnd))
      const nextAt = lastEnd >= now ? lastEnd : Math.max(Date.parse(choice.anchor), lastEnd)

      const quotaFrom = await this.quotaStart(sql, subjectId, nextAt, nextAt === now && !running)
      await saveSubscriptions(sql, [
        { subjectId, subject, choice, terms: planTerms(options, choice)!, nextAt, quotaFrom },
      ])
      const from = cutAt ?? now
      await openDuePeriods(sql, options, [subjectId], from)
      return (await describeSubscription(sql, subject, subjectId, await runningPeriod(sql, subjectId, from)))!
    })
    // A quota that only an override sets is watched from the time that it has a counter.
    for (const { meter } of request.overrides?.quotas ?? []) this.thresholds.add({ subject, meter })
    return subscription
  }

  async cancel(input: unknown): Promise<Subscription | null> {
    const { options, database } = this.context
    const { subject, effective } = parse(cancelSubscriptionSchema, input)
    return underSubjectLock(database.reads, subject, async (sql, subjectId, now) => {
      await openDuePeriods(sql, options, [subjectId], now)
      await deleteSubscription(sql, subjectId)
      const running = await runningPeriod(sql, subjectId, now)
      if (!running?.choice || effective !== "now")
        return describeSubscription(sql, subject, subjectId, running)
      await cutShort(sql, running, now)
      return null
    })
  }

  private checkPlan({ plan, overrides }: Request): void {
    const { options } = this.context
    if (!Object.hasOwn(options.plans, plan)) {
      const known = Object.keys(options.plans).join(", ") || "none is configured"
      throw new UsageError("invalid_data", `plan: "${plan}" is not one of the option plans (${known})`)
    }
    overrides?.quotas?.forEach(({ meter }, index) => {
      const problem = whyNoQuota(options, meter)
      if (problem) throw new UsageError("invalid_data", `overrides.quotas[${index}].meter: ${problem}`)
    })
  }

  /** A quota window that is still running goes on: that of a period cut short, or the month of the default terms. */
  private async quotaStart(
    sql: Sql,
    subjectId: number,
    startsAt: number,
    leavesDefaultTerms: boolean,
  ): Promise<number> {
    const [{ from }] = await sql.query<{ from: number | null }>(
      `select min(quota_from_ms) as "from" from usage_period where subject_id = $1 and quota_to_ms > $2 and not erased`,
      [subjectId, startsAt],
    )
    if (from !== null) return Math.min(from, startsAt)
    const hadQuota = this.context.options.billing.quotas?.some(({ per }) => per === "period")
    return leavesDefaultTerms && hadQuota ? calendarWindow(startsAt, "month").from : startsAt
  }
}
