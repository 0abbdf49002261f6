import { UsageError } from "../../../core/errors"
import { addsUp } from "../../../core/rating/rate-amount"
import { lineSelections, pricedTotal } from "../../../core/rating/rating"
import type { LineSelection, PreviewLine, RatedPeriod } from "../../../core/rating/rating"
import type { Context } from "../context"
import type { Sql } from "../database/sql"
import type { EventLog } from "../log/event-log"
import { measureBills, totalBills } from "../log/lines"
import type { PeriodRow } from "../periods/store"
import type { Plans } from "../plans/plans"
import { previewFromLog, rateFromLog } from "./rate-from-log"
import type { Rating, RatingSource } from "./rate-from-log"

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

/** For each rate, the earlier usage of the cycle that counts toward its price. A rate that was added has none. */
export function priorSelections({ subject, from, terms, inputs }: RatedPeriod): (LineSelection | null)[] {
  if (!inputs?.prior) return []
  return lineSelections({ subject, from: Date.parse(inputs.prior.from), to: from, terms }, []).map(
    (selection) => (addsUp(terms, selection.meter) && selection.from < selection.to ? selection : null),
  )
}

/** Measures the earlier usage of these periods' cycles, all in one go, and puts it in their inputs. */
export async function withPriorUsage(
  sql: Sql,
  log: EventLog,
  periods: RatedPeriod[],
  source: RatingSource,
): Promise<RatedPeriod[]> {
  const selections = periods.map(priorSelections)
  const bills = selections.map((own) => own.filter((selection) => selection !== null))
  const isSoFar = !source.fromRows && source.before === undefined
  const totalled = await (isSoFar ? totalBills(sql, log, bills) : measureBills(sql, log, bills, source))
  const answers = totalled.flat()
  const measured = new Map(bills.flat().map((selection, index) => [selection, answers[index]]))
  return periods.map((period, index) => {
    if (!period.inputs?.prior) return period
    const totals = selections[index].map((selection) => {
      if (!selection) return null
      const total = pricedTotal(measured.get(selection)!)
      // Corrections that outweighed the usage were priced as zero, and leave nothing to count on from.
      return String(total > 0n ? total : 0n)
    })
    return { ...period, inputs: { ...period.inputs, prior: { from: period.inputs.prior.from, totals } } }
  })
}

/** The one way in which closes, adjustments and audits rate periods from the log. */
export async function ratePeriods(
  { log }: Context,
  sql: Sql,
  opened: RatedPeriod[],
  source: RatingSource,
): Promise<PeriodRating[]> {
  const periods = await withPriorUsage(sql, log, opened, source)
  const ratings = await rateFromLog(sql, log, periods, source)
  return ratings.map((rating, index) => Object.assign(rating, { period: periods[index] }))
}

/** As `ratePeriods`, for the amount so far, which needs totals and no digests. */
export async function previewPeriod(
  { log }: Context,
  sql: Sql,
  opened: RatedPeriod,
): Promise<{ period: RatedPeriod; lines: PreviewLine[] }> {
  const [period] = await withPriorUsage(sql, log, [opened], { fromRows: false })
  return { period, lines: await previewFromLog(sql, log, period) }
}
