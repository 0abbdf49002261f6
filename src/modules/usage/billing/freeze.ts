import { UsageError } from "../../../core/errors"
import type { RatedPeriod } from "../../../core/rating/rating"
import { coverSameUsage, nextResult } from "../../../core/rating/result"
import type { PeriodResult } from "../../../core/rating/result"
import { iso } from "../../../core/time"
import type { Context } from "../context"
import { drawWatermark, lockSubjects } from "../database/locks"
import type { Locked } from "../database/locks"
import type { Sql } from "../database/sql"
import { UsageEvents } from "../notices/events"
import { clearLateMarks, insertResults, nextRevisions } from "../periods/new-results"
import type { NewResult } from "../periods/new-results"
import { resultsOf } from "../periods/results"
import type { PeriodRef } from "../periods/search"
import { periodsById } from "../periods/store"
import type { PeriodRow } from "../periods/store"
import { joinHours } from "../periods/stored-hours"
import { rateFromLog } from "./rate-from-log"

/** A new result; "unchanged" when its results already cover the log; "skipped" when not due, or another call was first. */
export type Frozen = PeriodResult | "unchanged" | "skipped"

/** A period opened before the host had any terms takes those of today. */
export function withTerms({ plans }: Context, { id, subject, from, to, terms }: PeriodRow): RatedPeriod {
  const known = terms ?? plans.lastRead.defaultTerms
  if (!known) {
    throw new UsageError(
      "not_allowed",
      `Period ${id} has no terms to be priced on: set the option billing, with a currency.`,
    )
  }
  return { id, subject, from, to, terms: known }
}

/**
 * Writes the next result of each period that `isDue` picks. A watermark drawn under the subjects' locks fixes
 * the rows, so they are read with no lock held, and recording goes on while a large period is priced.
 */
export async function freeze(
  context: Context,
  periods: PeriodRef[],
  isDue: (period: PeriodRow, now: number) => boolean,
  connection: Sql = context.database.writes,
): Promise<Frozen[]> {
  const subjects = periods.map(({ subject }) => subject)
  const { due, watermark, earlier } = await connection.transaction(async (sql) => {
    const { now } = await lockForResults(sql, subjects)
    const rows = await periodsById(
      sql,
      periods.map(({ id }) => id),
    )
    const due = rows.filter((row) => !row.erased && isDue(row, now)).map((row) => withTerms(context, row))
    const watermark = await drawWatermark(sql)
    const closed = rows.filter(({ closedAt }) => closedAt !== null).map(({ id }) => id)
    return { due, watermark, earlier: closed.length > 0 ? await resultsOf(sql, closed) : null }
  })
  if (due.length === 0) return periods.map(() => "skipped")

  const ratings = await rateFromLog(connection, context.log, due, { before: watermark, fromRows: false })

  const outcomes = await connection.transaction(async (sql) => {
    const { now } = await lockForResults(sql, subjects)
    const revisions = await nextRevisions(sql, due)
    const outcomes = new Map<string, Frozen>()
    const written: NewResult[] = []
    const closedAt = iso(now)
    due.forEach((period, index) => {
      const { lines, hours, arrivalSum } = ratings[index]
      const before = earlier?.get(period.id) ?? []
      if (revisions.get(period.id) !== before.length) return
      if (before.length > 0 && coverSameUsage(lines, before[before.length - 1].lines)) {
        outcomes.set(period.id, "unchanged")
        return
      }
      const result = nextResult(period, lines, before, closedAt)
      outcomes.set(period.id, result)
      written.push({ result, hours: joinHours(hours), arrivalSum })
    })
    await insertResults(sql, written, watermark, now)
    await clearLateMarks(sql, [...outcomes.keys()], watermark)
    await context.outbox.add(
      sql,
      written.map(({ result: { id, periodId, revision } }) => ({
        name: revision === 0 ? UsageEvents.PERIOD_CLOSED : UsageEvents.PERIOD_ADJUSTED,
        data: { id, periodId },
      })),
    )
    return outcomes
  })
  return periods.map(({ id }) => outcomes.get(id) ?? "skipped")
}

/** The first close of many periods fills a table that the planner still knows as empty, and would scan each time. */
async function lockForResults(transaction: Sql, subjects: string[]): Promise<Locked> {
  await transaction.query(
    "set local enable_seqscan = off; set local enable_hashjoin = off; set local enable_mergejoin = off; set local jit = off",
  )
  return lockSubjects(transaction, subjects)
}
