import { z } from "zod"
import { UsageError } from "../../../core/errors"
import { name, parse } from "../../../core/input"
import { decodeCursor, pageOf } from "../../../contracts/paging"
import { listPeriodsSchema, openPeriodSchema } from "../../../contracts/periods"
import type { Period, PeriodDetails, PeriodPage } from "../../../contracts/periods"
import { periodIdOf } from "../../../core/rating/result"
import { iso } from "../../../core/time"
import type { Context } from "../context"
import { underSubjectLock } from "../database/locks"
import { listedResultsOf } from "./results"
import { openDuePeriods, readSubscription } from "../subscriptions/schedule"
import { insertPeriods, periodsOfSubject, requirePeriod, selectPeriods, toPeriod } from "../periods/store"
import type { PeriodRow } from "../periods/store"
import { defaultTerms } from "../plans/catalogue"

export class Periods {
  constructor(private readonly context: Context) {}

  /** If `check` throws, a period that was not there before is not opened. */
  async open(input: unknown, check?: (period: PeriodRow, now: number) => void): Promise<Period> {
    const { subject, startsAt: from, endsAt: to } = parse(openPeriodSchema, input)
    const { database, options } = this.context
    return underSubjectLock(database.reads, subject, async (sql, subjectId, now) => {
      await openDuePeriods(sql, options, [subjectId], now)
      const [next] = await periodsOfSubject(sql, subjectId, from)
      if (next?.from === from && next.to === to) return toPeriod(next, options)
      if (next && next.from < to) {
        throw new UsageError(
          "not_allowed",
          `It would overlap period ${next.id}, from ${iso(next.from)} to ${iso(next.to)}.`,
        )
      }
      const subscription = await readSubscription(sql, subjectId)
      if (subscription && subscription.nextAt < to) {
        const reason = `It would overlap the periods that the subject's subscription opens from ${iso(subscription.nextAt)}.`
        throw new UsageError("not_allowed", reason)
      }
      const terms = defaultTerms(options) ?? subscription?.terms ?? null
      await insertPeriods(sql, [{ subject, subjectId, from, to, quotaFrom: from, choice: null, terms }])
      const opened = await requirePeriod(sql, periodIdOf(subject, from))
      check?.(opened, now)
      return toPeriod(opened, options)
    })
  }

  async get(periodId: unknown): Promise<PeriodDetails> {
    const { database, options } = this.context
    const row = await requirePeriod(database.reads, periodId)
    return {
      ...toPeriod(row, options),
      terms: row.terms,
      results: await listedResultsOf(database.reads, row.id),
    }
  }

  /** The latest start first. */
  async list(input: unknown): Promise<PeriodPage> {
    const { subject, status, invoiced, limit, cursor } = parse(listPeriodsSchema, input)
    const before = decodeCursor(z.tuple([z.int(), name]), cursor)
    const found = await selectPeriods(
      this.context.database.reads,
      `where ($1::text is null or subject_id = (select usage_subject_id($1)))
         and ($2::boolean is null or (closed_ms is null) = $2)
         and ($6::boolean is null or closed_ms is not null and (uninvoiced = 0) = $6)
         and ($3::bigint is null or (from_ms, id) < ($3, $4))
       order by from_ms desc, id desc limit $5`,
      [subject, status && status === "open", before?.[0], before?.[1], limit + 1, invoiced],
    )
    const { rows, nextCursor } = pageOf(found, limit, ({ from, id }) => [from, id])
    return { periods: rows.map((row) => toPeriod(row, this.context.options)), nextCursor }
  }
}
