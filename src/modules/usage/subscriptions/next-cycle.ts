import type { z } from "zod"
import type { PlanAssignment, subscribeSchema } from "../../../contracts/periods"
import { cycleBoundary } from "../../../core/calendar"
import { UsageError } from "../../../core/errors"
import { canonicalJson } from "../../../core/json"
import type { Terms } from "../../../core/rating/terms"
import { iso } from "../../../core/time"
import type { Sql } from "../database/sql"
import { trialHistory } from "../periods/search"
import { earliestEnd, latestPeriod } from "../periods/store"
import type { PeriodRow } from "../periods/store"
import type { Schedule } from "./schedule"

export type Request = z.output<typeof subscribeSchema>

/** `terms` are the plan's, with the call's overrides. */
export type RequestedPlan = { terms: Partial<Terms>; joinedVersion: number }

/** A locked subject whose due periods are open. */
export type Standing = {
  subjectId: number
  now: number
  running: PeriodRow | undefined
  schedule: Schedule | null
}

export type NextCycle = {
  assignment: PlanAssignment
  /** When the assignment opens its first period. */
  startsAt: number
  trialEndsAt: number | undefined
  /** What becomes of the running period: it ends now, or it only takes new limits, or it goes on as it is. */
  running: "ends" | "takes limits" | "goes on"
}

export function sameAssignment(left: PlanAssignment, right: PlanAssignment): boolean {
  return canonicalJson(left) === canonicalJson(right)
}

function withoutLimits(assignment: PlanAssignment): PlanAssignment {
  const { quotas, spendLimit, ...overrides } = assignment.overrides ?? {}
  return { ...assignment, overrides }
}

/** When a running period's plan can end without cutting anything short: for a month of a paid year, with the year. */
export function paidUntil({ to, inputs }: PeriodRow): number {
  return inputs?.advance ? Date.parse(inputs.advance.endsAt) : to
}

function intervalFor(
  request: Request,
  terms: Partial<Terms>,
  current: PlanAssignment | undefined,
): PlanAssignment["interval"] {
  const { plan, interval: asked } = request
  if (terms.interval && asked && asked !== terms.interval)
    throw new UsageError(
      "invalid_data",
      `interval: the base of "${plan}" is for a ${terms.interval}, not a ${asked}`,
    )
  const named = terms.interval ?? asked
  if (named || !current) return named ?? "month"
  if (current.plan === plan || current.interval === "month") return current.interval
  throw new UsageError(
    "invalid_data",
    `interval: is required, because the subject is billed by the ${current.interval} and "${plan}" does not say what its base is for`,
  )
}

/** What a call to `subscribe` comes to. */
export async function nextCycle(
  sql: Sql,
  request: Request,
  { terms, joinedVersion }: RequestedPlan,
  standing: Standing,
): Promise<NextCycle> {
  const { subjectId, now, running, schedule } = standing
  const billedOn = running?.assignment ?? undefined
  const current = billedOn ?? schedule?.assignment
  const history = await trialHistory(sql, subjectId, request.plan)
  // A trial moved the anchor to its own end, so the call that began it still means the current cycle.
  const anchor = billedOn && request.anchor === history.trialFrom ? undefined : request.anchor
  const assign = (byDefault: number): PlanAssignment => ({
    plan: request.plan,
    overrides: request.overrides ?? null,
    anchor: iso(anchor ?? byDefault),
    interval: intervalFor(request, terms, current),
    timeZone: request.timeZone ?? current?.timeZone ?? "UTC",
    ...(joinedVersion > 1 && { joinedVersion }),
  })
  const kept = current && assign(Date.parse(current.anchor))
  // Asking again for what is running changes nothing, so that a retry never bills a second base amount.
  const isRepeat = billedOn && kept && sameAssignment(kept, billedOn)
  if (billedOn && request.startsAt !== undefined && !isRepeat) {
    throw new UsageError(
      "not_allowed",
      'startsAt: is for a subject with no running subscription. Use effective: "now" to change plan today.',
    )
  }
  const keepsPrices = billedOn && kept && sameAssignment(withoutLimits(kept), withoutLimits(billedOn))
  const restarts = request.effective === "now" && !keepsPrices
  const freeFrom = !running ? now : restarts ? earliestEnd(running, now) : paidUntil(running)
  const start = request.startsAt ?? (schedule && !billedOn && !restarts ? schedule.nextAt : freeFrom)
  // There is no billing day to keep before the first paid cycle has begun.
  const hasBillingDay = restarts ? billedOn && !running!.trial : billedOn || !schedule?.carried.trialEndsAt
  const keepsCycle =
    kept &&
    hasBillingDay &&
    kept.interval === current.interval &&
    kept.timeZone === current.timeZone &&
    (billedOn || request.startsAt === undefined)
  const assignment = keepsCycle ? kept : assign(start)

  const wanted = request.startsAt ?? anchor ?? start
  const othersEnd = (await latestPeriod(sql, subjectId, { except: running?.id }))?.to ?? 0
  if (othersEnd > Math.max(freeFrom, wanted)) {
    throw new UsageError(
      "not_allowed",
      `The subject has periods ahead that were opened by hand. Give an anchor of ${iso(othersEnd)} or later.`,
    )
  }
  const ends = restarts && running !== undefined
  // A subject that is being billed gets no gap, whatever the anchor.
  const continues = (ends || billedOn) && othersEnd <= freeFrom
  const startsAt = continues ? freeFrom : Math.max(wanted, running ? freeFrom : othersEnd)

  const takesLimits = request.effective === "now" && keepsPrices && !isRepeat
  const next = {
    assignment,
    startsAt,
    running: ends ? "ends" : takesLimits ? "takes limits" : "goes on",
  } as const
  if (!terms.trial || !history.mayHaveTrial) return { ...next, trialEndsAt: undefined }
  const { timeZone } = assignment
  const trialEndsAt = cycleBoundary({ anchor: startsAt, interval: "day", timeZone }, terms.trial.days)
  // An anchor that is not the start itself asks for a billing day.
  if (anchor !== undefined && anchor !== startsAt) return { ...next, trialEndsAt }
  return { ...next, trialEndsAt, assignment: { ...assignment, anchor: iso(trialEndsAt) } }
}
