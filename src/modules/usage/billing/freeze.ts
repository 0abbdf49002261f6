import { isUpToDate, nextResult } from "../../../core/rating/result"
import type { PeriodResult } from "../../../core/rating/result"
import { iso } from "../../../core/time"
import type { Context } from "../context"
import { enterDraws, watchDraws } from "../credits/bill-credits"
import { drawWatermark, lockSubjects } from "../database/locks"
import type { Locked } from "../database/locks"
import type { Sql } from "../database/sql"
import { clearLateMarks, nextRevisions, writeResults } from "../periods/new-results"
import type { NewResult } from "../periods/new-results"
import { resultsOf } from "../periods/results"
import { behindOpenPeriods } from "../periods/search"
import type { PeriodRef } from "../periods/search"
import { periodsById } from "../periods/store"
import type { PeriodRow } from "../periods/store"
import { joinHours } from "../periods/stored-hours"
import { ratePeriods, withTerms } from "./rate-periods"
import { reportUnpriced } from "./unpriced"

/** A new result; "unchanged" when its results already cover the log; "skipped" when it is not due or its turn, or another call was first. */
export type Frozen = PeriodResult | "unchanged" | "skipped"

/**
 * Splits periods that are in order of time into rounds for `freeze`, each with one period of a subject at most.
 * A period is then rated only once the results of the one before it are written.
 */
export function inRounds<Period extends PeriodRef>(periods: Period[]): Period[][] {
  const rounds: Period[][] = []
  for (const own of Map.groupBy(periods, ({ subject }) => subject).values())
    own.forEach((period, round) => (rounds[round] ??= []).push(period))
  return rounds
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
  const { due, watermark, earlier, haveDrawn } = await connection.transaction(async (sql) => {
    const { now, ids: subjectIds } = await lockForResults(sql, subjects)
    const ids = periods.map(({ id }) => id)
    const rows = await periodsById(sql, ids)
    const plans = await context.plans.read(sql)
    const waiting = await behindOpenPeriods(sql, ids)
    const due = rows
      .filter((row) => !row.erased && isDue(row, now) && !waiting.has(row.id))
      .map((row) => withTerms(plans, row))
    const watermark = await drawWatermark(sql)
    const closed = rows.filter(({ closedAt }) => closedAt !== null).map(({ id }) => id)
    const haveDrawn = await watchDraws(sql, subjectIds)
    return { due, watermark, haveDrawn, earlier: closed.length > 0 ? await resultsOf(sql, closed) : null }
  })
  if (due.length === 0) return periods.map(() => "skipped")

  const ratings = await ratePeriods(context, connection, due, { before: watermark, fromRows: false })
  await reportUnpriced(context, connection, ratings)

  const again: PeriodRef[] = []
  const outcomes = await connection.transaction(async (sql) => {
    const { now } = await lockForResults(sql, subjects)
    const revisions = await nextRevisions(sql, due)
    const drew = ratings.some(({ period }) => period.inputs?.credits) ? await haveDrawn(sql) : []
    const outdated = new Set(subjects.filter((_, index) => drew[index]))
    again.length = 0
    const outcomes = new Map<string, Frozen>()
    const written: NewResult[] = []
    const closedAt = iso(now)
    for (const { period, lines, hours, arrivalSum } of ratings) {
      const before = earlier?.get(period.id) ?? []
      if (revisions.get(period.id) !== before.length) continue
      // Another period of the subject has drawn meanwhile, so these offers are out of date.
      if (outdated.has(period.subject)) {
        again.push(period)
        continue
      }
      if (before.length > 0 && isUpToDate(before, period, lines)) {
        outcomes.set(period.id, "unchanged")
        continue
      }
      const result = nextResult(period, lines, before, closedAt)
      outcomes.set(period.id, result)
      written.push({ result, hours: joinHours(hours), arrivalSum })
    }
    await writeResults(context, sql, written, { watermark, now })
    await enterDraws(
      sql,
      written.map(({ result }) => result),
    )
    await clearLateMarks(sql, [...outcomes.keys()], watermark)
    return outcomes
  })
  if (again.length > 0)
    (await freeze(context, again, isDue, connection)).forEach((outcome, index) =>
      outcomes.set(again[index].id, outcome),
    )
  return periods.map(({ id }) => outcomes.get(id) ?? "skipped")
}

/** The first close of many periods fills a table that the planner still knows as empty, and would scan each time. */
async function lockForResults(transaction: Sql, subjects: string[]): Promise<Locked> {
  await transaction.query(
    "set local enable_seqscan = off; set local enable_hashjoin = off; set local enable_mergejoin = off; set local jit = off",
  )
  return lockSubjects(transaction, subjects)
}
