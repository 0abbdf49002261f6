import { z } from "zod"
import { boundaryAfter } from "../../../core/calendar"
import { UsageError } from "../../../core/errors"
import { guardedMeters, quotaMeters, termsProblems } from "../../../core/rating/term-rules"
import type { TermsProblem } from "../../../core/rating/term-rules"
import type { Terms } from "../../../core/rating/terms"
import { DAY_MS, iso } from "../../../core/time"
import type { Context } from "../context"
import type { Sql } from "../database/sql"
import { meterOptions, whyNoBalance, whyNoQuota } from "../options"
import type { NextCycle, Request, RequestedPlan, Standing } from "./next-cycle"
import { cycleOf } from "./opening"

const TEN_YEARS_MS = 3_653 * DAY_MS
const MAX_PERIODS_OPENED = 400

const refusal = (path: TermsProblem["path"], message: string): UsageError =>
  new UsageError("invalid_data", `${z.core.toDotPath(path)}: ${message}`)

export async function checkQuotaMeters(
  { options, log }: Context,
  sql: Sql,
  quotas: ReturnType<typeof quotaMeters>,
): Promise<void> {
  for (const { path, meter } of quotas) {
    const message = whyNoQuota(options, meter, await log.sinkOf(sql, meter))
    if (message) throw refusal(path, message)
  }
}

/** Refuses `whole` terms that make no sense. `given` is the part of them that the caller sent, as `field`. */
export async function checkTerms(
  context: Context,
  sql: Sql,
  field: string,
  whole: Partial<Terms>,
  given: Partial<Terms> | null,
): Promise<void> {
  const [problem] = termsProblems(whole, (meter) => meterOptions(context.options, meter).aggregation)
  if (problem) throw refusal([field, ...problem.path], problem.message)
  for (const { path, meter } of guardedMeters(whole)) {
    const message = whyNoBalance(context.options, meter, await context.log.sinkOf(sql, meter))
    if (message) throw refusal([field, ...path], message)
  }
  await checkQuotaMeters(
    context,
    sql,
    quotaMeters(given ?? {}).map(({ path, meter }) => ({ path: [field, ...path], meter })),
  )
}

/** The plan's terms with the call's overrides, if they make sense together. Who is on the plan keeps their version. */
export async function requestedPlan(
  context: Context,
  sql: Sql,
  { plan, overrides = null }: Request,
  { running, schedule, now }: Standing,
): Promise<RequestedPlan> {
  const plans = await context.plans.read(sql)
  const stored = plans.byName.get(plan)
  const joined = [running?.assignment, schedule?.assignment].find((assignment) => assignment?.plan === plan)
  if (!stored || (stored.archived && !joined)) {
    const known = [...plans.byName.values()].flatMap(({ name, archived }) => (archived ? [] : name))
    throw new UsageError(
      "invalid_data",
      `plan: "${plan}" is not one of the plans (${known.join(", ") || "there is none"})`,
    )
  }
  const joinedVersion = joined ? (joined.joinedVersion ?? 1) : stored.versions.length
  const terms = plans.givenTerms({ plan, overrides, joinedVersion }, now)!
  await checkTerms(context, sql, "overrides", terms, overrides)
  return { terms, joinedVersion }
}

/** Every period since the start is billed, so a date that is wrong by decades must not get that far. */
export function refuseDistantStart(
  request: Request,
  terms: Partial<Terms>,
  next: NextCycle,
  now: number,
): void {
  for (const field of ["anchor", "startsAt"] as const) {
    const instant = request[field]
    if (instant === undefined || instant >= now - TEN_YEARS_MS) continue
    throw new UsageError(
      "invalid_data",
      `${field}: ${iso(instant)} is over ten years ago. A Date takes milliseconds, so multiply Unix seconds by 1000.`,
    )
  }
  const cycle = { ...cycleOf(next.assignment), interval: terms.usageInterval ?? next.assignment.interval }
  for (let from = next.startsAt, opened = 1; from <= now; from = boundaryAfter(cycle, from), opened++) {
    if (opened <= MAX_PERIODS_OPENED) continue
    throw new UsageError(
      "invalid_data",
      `${request.startsAt === undefined ? "anchor" : "startsAt"}: would open and bill over ${MAX_PERIODS_OPENED} periods at once. Give a later one.`,
    )
  }
}
