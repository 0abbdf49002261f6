import { setTimeout as sleep } from "node:timers/promises"
import type { z } from "zod"
import type { cancelSubscriptionSchema, PlanAssignment } from "../../../contracts/periods"
import { calendarWindow } from "../../../core/calendar"
import { termsOfTrial } from "../../../core/rating/term-rules"
import type { FrozenTerms } from "../../../core/rating/terms"
import type { Context } from "../context"
import { underSubjectLock } from "../database/locks"
import type { Sql } from "../database/sql"
import { latestPeriod, periodsOfSubject, reassignPeriod, runningPeriod } from "../periods/store"
import type { PeriodRow } from "../periods/store"
import { cutCycleAt } from "./cut-cycle"
import { nextCycle, paidUntil } from "./next-cycle"
import type { Request, Standing } from "./next-cycle"
import { openDuePeriods } from "./opening"
import type { OpenedPeriods } from "./opening"
import { endNow, isDowngrade } from "./proration"
import { refuseDistantStart, requestedPlan } from "./request-checks"
import { deleteSubscriptions, readSubscription, saveSubscriptions } from "./schedule"

export type Cancellation = z.output<typeof cancelSubscriptionSchema>

/** What a change did. `now` is a millisecond ahead of the clock if the period that it ended had only just begun. */
export type Change = OpenedPeriods & { now: number; effectiveAt: number; endedPeriodId: string | null }

/** Runs `work` under the subject's lock, once the periods that its old subscription owes are open. */
export async function withStanding<Result>(
  context: Context,
  { subject, effective }: Pick<Request, "subject" | "effective">,
  work: (transaction: Sql, standing: Standing) => Promise<Result>,
): Promise<Result> {
  // A period excludes its end, so the millisecond of usage recorded just before this call has to pass first.
  if (effective === "now") await sleep(2)
  return underSubjectLock(context.database.writes, subject, async (sql, subjectId, clock) => {
    context.database.clock.saw(clock)
    // Never before a period that has begun or closed: one can start a millisecond ahead, and clocks step back.
    const ahead = await periodsOfSubject(sql, subjectId, clock)
    const now = Math.max(
      clock,
      ...ahead.map(({ from, to, assignment, closedAt }) => (closedAt !== null ? to : assignment ? from : 0)),
    )
    await openDuePeriods(context, sql, [subjectId], now)
    const running = await runningPeriod(sql, subjectId, now)
    return work(sql, { subjectId, now, running, schedule: await readSubscription(sql, subjectId) })
  })
}

/** A quota window that is still running goes on: that of a period cut short, or the month of the default terms. */
async function quotaStart(
  { plans }: Context,
  sql: Sql,
  standing: Standing,
  startsAt: number,
): Promise<number> {
  const { subjectId, now, running } = standing
  const last = await latestPeriod(sql, subjectId, { erased: false })
  if (last && last.quotaTo > startsAt) return Math.min(last.quotaFrom, startsAt)
  const hadQuota = plans.lastRead.defaultQuotas.some(({ per }) => per === "period")
  const leavesDefaultTerms = !running && startsAt <= now
  return leavesDefaultTerms && hadQuota ? Math.min(calendarWindow(now, "month").from, startsAt) : startsAt
}

/** A limit is no price, so the period that runs takes it and is not cut in two. */
function takeLimits(
  sql: Sql,
  running: PeriodRow,
  assignment: PlanAssignment,
  plan: FrozenTerms,
): Promise<void> {
  const { quotas, spendLimit } = running.trial ? termsOfTrial(plan) : plan
  const terms = { ...running.terms!, quotas, ...(running.inputs && { spendLimit }) }
  return reassignPeriod(sql, running.id, assignment, terms)
}

export async function applySubscription(
  context: Context,
  sql: Sql,
  request: Request,
  standing: Standing,
): Promise<Change> {
  const { subjectId, running, schedule } = standing
  const requested = await requestedPlan(context, sql, request, standing)
  const next = await nextCycle(sql, request, requested, standing)
  refuseDistantStart(request, requested.terms, next, standing.now)
  const { assignment, startsAt, trialEndsAt } = next
  const plans = await context.plans.read(sql)
  const terms = plans.termsOf(assignment, startsAt)!

  let { now } = standing
  let year = schedule?.carried.year
  if (next.running === "ends") {
    const old = running!.assignment && { terms: running!.terms!, interval: running!.assignment.interval }
    // A trial can be cancelled before its plan has cost anything.
    const first = {
      terms: trialEndsAt === undefined ? terms : termsOfTrial(terms),
      interval: assignment.interval,
    }
    const byDefault = old !== null && !isDowngrade(old, first, paidUntil(running!) - now)
    now = await endNow(sql, running!, now, { prorate: request.prorate, byDefault })
    year = undefined
  } else if (next.running === "takes limits") {
    await takeLimits(sql, running!, assignment, terms)
    year &&= { ...year, assignment }
  }

  // The months that are left of a paid year come first.
  const nextAt = year ? schedule!.nextAt : startsAt
  const quotaFrom = await quotaStart(context, sql, standing, nextAt)
  const carried = { trialEndsAt, year, cutCycle: await cutCycleAt(sql, plans, subjectId, nextAt) }
  await saveSubscriptions(sql, [
    { subjectId, subject: request.subject, assignment, terms, nextAt, quotaFrom, carried },
  ])
  return {
    ...(await openDuePeriods(context, sql, [subjectId], now)),
    now,
    effectiveAt: next.running === "takes limits" ? now : startsAt,
    endedPeriodId: next.running === "ends" ? running!.id : null,
  }
}

export async function applyCancellation(
  sql: Sql,
  { effective, prorate }: Cancellation,
  standing: Standing,
): Promise<Change> {
  const { subjectId, now, running, schedule } = standing
  const change = { periods: [], inAdvance: [], now, effectiveAt: now, endedPeriodId: null }
  if (effective === "period_end" && schedule?.carried.year)
    await saveSubscriptions(sql, [{ ...schedule, carried: { year: schedule.carried.year, cancelled: true } }])
  else await deleteSubscriptions(sql, [subjectId])

  if (!running?.assignment) return change
  if (effective === "period_end") return { ...change, effectiveAt: paidUntil(running) }
  const end = await endNow(sql, running, now, { prorate, byDefault: false })
  return { ...change, now: end, effectiveAt: end, endedPeriodId: running.id }
}
