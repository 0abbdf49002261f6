import { z } from "zod"
import { boundaryAfter } from "../../../core/calendar"
import { UsageError } from "../../../core/errors"
import { quotaMeters, termsProblems } from "../../../core/rating/term-rules"
import type { TermsProblem } from "../../../core/rating/term-rules"
import type { Terms } from "../../../core/rating/terms"
import { DAY_MS, iso } from "../../../core/time"
import type { Context } from "../context"
import type { Sql } from "../database/sql"
import { meterOptions, whyNoQuota } from "../options"
import type { NextCycle, Request } from "./next-cycle"
import { cycleOf } from "./opening"

const TEN_YEARS_MS = 3_653 * DAY_MS
const MAX_PERIODS_OPENED = 400

const inOverrides = ({ path, message }: TermsProblem): UsageError =>
  new UsageError("invalid_data", `${z.core.toDotPath(["overrides", ...path])}: ${message}`)

/** The plan's terms with the call's overrides, if they make sense together. */
export async function requestedTerms(
  context: Context,
  sql: Sql,
  { plan, overrides }: Request,
): Promise<Partial<Terms>> {
  const { options, log, plans } = context
  const { byName } = await plans.read(sql)
  if (!byName.has(plan)) {
    const known = [...byName.keys()].join(", ") || "none is configured"
    throw new UsageError("invalid_data", `plan: "${plan}" is not one of the option plans (${known})`)
  }
  const terms = { ...byName.get(plan), ...overrides }
  const [problem] = termsProblems(terms, (meter) => meterOptions(options, meter).aggregation)
  if (problem) throw inOverrides(problem)
  for (const { path, meter } of quotaMeters(overrides ?? {})) {
    const message = whyNoQuota(options, meter, await log.sinkOf(sql, meter))
    if (message) throw inOverrides({ path, message })
  }
  return terms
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
