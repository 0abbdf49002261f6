import { listPeriodsSchema, openPeriodSchema } from "../../../contracts/periods"
import type { Period, PeriodDetails, PeriodPage } from "../../../contracts/periods"
import { UsageError } from "../../../core/errors"
import { parse } from "../../../core/input"
import { periodIdOf } from "../../../core/rating/result"
import { iso } from "../../../core/time"
import type { Context } from "../context"
import { underSubjectLock } from "../database/locks"
import { listedResultsOf } from "../periods/results"
import { invoicingOf, listPeriods } from "../periods/search"
import { insertPeriods, periodByHand, periodsOfSubject, requirePeriod, toPeriod } from "../periods/store"
import type { PeriodRow } from "../periods/store"
import { openDuePeriods } from "../subscriptions/opening"
import { readSubscription } from "../subscriptions/schedule"

export class Periods {
  constructor(private readonly context: Context) {}

  /** If `check` throws, a period that was not there before is not opened. */
  async open(input: unknown, check?: (period: PeriodRow, now: number) => void): Promise<Period> {
    const { subject, startsAt: from, endsAt: to } = parse(openPeriodSchema, input)
    const { database, options, plans } = this.context
    return underSubjectLock(database.writes, subject, async (sql, subjectId, now) => {
      await openDuePeriods(this.context, sql, [subjectId], now)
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
      const terms = plans.lastRead.defaultTerms ?? subscription?.terms ?? null
      await insertPeriods(sql, [periodByHand({ subject, subjectId, from, to, terms })])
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
      terms: (await this.context.plans.read(database.reads)).termsOfPeriod(row),
      results: await listedResultsOf(database.reads, row.id),
    }
  }

  async list(input: unknown): Promise<PeriodPage> {
    const { database, options } = this.context
    const request = parse(listPeriodsSchema, input)
    const { rows, nextCursor } = await listPeriods(database.reads, request, options.closeDelayMs)
    const invoicing = await invoicingOf(
      database.reads,
      rows.map(({ id }) => id),
    )
    return {
      periods: rows.map((row, index) => ({ ...toPeriod(row, options), ...invoicing[index] })),
      nextCursor,
    }
  }
}
