import { UsageError } from "../../../core/errors"
import type { PreviewLine, RatedPeriod } from "../../../core/rating/rating"
import type { Context } from "../context"
import { withCredits } from "../credits/bill-credits"
import type { Sql } from "../database/sql"
import { withPriorUsage } from "../periods/prior-usage"
import type { RatingSource } from "../periods/prior-usage"
import type { PeriodRow } from "../periods/store"
import type { Plans } from "../plans/plans"
import { previewFromLog, rateFromLog } from "./rate-from-log"
import type { Rating } from "./rate-from-log"

/** `period` has all the inputs that it was rated with. */
export type PeriodRating = Rating & { period: RatedPeriod }

/** A period that was opened before the host had any terms takes those of today. */
export function withTerms(plans: Plans, row: PeriodRow): RatedPeriod {
  const { id, subject, from, to, inputs } = row
  const known = plans.termsOfPeriod(row) ?? plans.defaultTerms
  if (!known) {
    throw new UsageError(
      "not_allowed",
      `Period ${id} has no terms to be priced on: set the option billing, with a currency.`,
    )
  }
  const period = { id, subject, from, to, terms: known }
  return inputs ? { ...period, version: 2, inputs } : { ...period, version: 1 }
}

/** Completes the periods' inputs: the earlier usage of their cycles, and their credits. */
async function withInputs(
  context: Context,
  sql: Sql,
  opened: RatedPeriod[],
  source: RatingSource,
): Promise<RatedPeriod[]> {
  return withCredits(context, sql, await withPriorUsage(sql, context.log, opened, source), source)
}

/** The one way in which closes, adjustments and audits rate periods from the log. */
export async function ratePeriods(
  context: Context,
  sql: Sql,
  opened: RatedPeriod[],
  source: RatingSource,
): Promise<PeriodRating[]> {
  const periods = await withInputs(context, sql, opened, source)
  const ratings = await rateFromLog(sql, context.log, periods, source)
  return ratings.map((rating, index) => Object.assign(rating, { period: periods[index] }))
}

/** As `ratePeriods`, for the amount so far, which needs totals and no digests. */
export async function previewPeriod(
  context: Context,
  sql: Sql,
  opened: RatedPeriod,
): Promise<{ period: RatedPeriod; lines: PreviewLine[] }> {
  const [period] = await withInputs(context, sql, [opened], { fromRows: false })
  return { period, lines: await previewFromLog(sql, context.log, period) }
}
