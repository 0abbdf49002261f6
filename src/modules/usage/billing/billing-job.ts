import type { BillingRun } from "../../../contracts/periods"
import { isUnavailable, messageOf, UsageError } from "../../../core/errors"
import { periodIdOf } from "../../../core/rating/result"
import { DAY_MS } from "../../../core/time"
import type { Context } from "../context"
import { isolate } from "../database/isolate"
import { databaseNow, lockSubjects } from "../database/locks"
import { inShards } from "../database/shards"
import type { CatchUp } from "../ingest/catch-up"
import { duePeriods, unclosedPeriodsOf } from "../periods/search"
import type { DueWork, PeriodRef } from "../periods/search"
import type { PeriodRow } from "../periods/store"
import { openDuePeriods } from "../subscriptions/opening"
import { dueSubscriptions } from "../subscriptions/schedule"
import { freeze, inRounds } from "./freeze"

const AT_ONCE = 250

/** Each step finds its work through an index of what is due, and checks again under the subjects' locks. */
export class BillingJob {
  constructor(
    private readonly context: Context,
    private readonly catchUp: CatchUp,
  ) {}

  async run(): Promise<BillingRun> {
    const { database, options, outbox } = this.context
    // Read before the flush: a period is due only if its delay had passed by then.
    const now = await databaseNow(database.writes)
    await this.catchUp.beforeBilling()
    const failed: BillingRun["failed"] = []
    const opened = await this.openPeriods(now, failed)
    const closed = await this.freezeAll(
      "close",
      now - options.closeDelayMs,
      ({ closedAt }) => closedAt === null,
      failed,
    )
    const dayAgo = now - DAY_MS
    const adjusted = await this.freezeAll(
      "adjust",
      dayAgo,
      ({ late, adjustedAt }) => late && (adjustedAt ?? 0) <= dayAgo,
      failed,
    )
    await outbox.deliver()
    return { opened, closed, adjusted, failed }
  }

  private async openPeriods(now: number, failed: BillingRun["failed"]): Promise<number> {
    const { database } = this.context
    let opened = 0
    for await (const due of dueSubscriptions(database.writes, now, AT_ONCE)) {
      const periods = due.map(({ subject, nextAt }) => ({ id: periodIdOf(subject, nextAt), subject }))
      opened += await this.attempt(periods, failed, (some) =>
        database.writes.transaction(async (sql) => {
          const { ids } = await lockSubjects(
            sql,
            some.map(({ subject }) => subject),
          )
          return (await openDuePeriods(this.context, sql, ids, now)).periods.length
        }),
      )
    }
    return opened
  }

  private async freezeAll(
    work: DueWork,
    by: number,
    isDue: (period: PeriodRow) => boolean,
    failed: BillingRun["failed"],
  ): Promise<number> {
    const sql = this.context.database.writes
    const pages = duePeriods(sql, work, by, AT_ONCE)
    const taken = new Set<string>()
    let written = 0
    await inShards(async () => {
      for await (const page of pages) {
        // A subject's periods close in order, so the first page that names a subject takes all of them.
        const subjects = new Set(page.map(({ subject }) => subject)).difference(taken)
        for (const subject of subjects) taken.add(subject)
        const due = work === "close" ? await unclosedPeriodsOf(sql, [...subjects], by) : page
        for (const round of inRounds(due)) {
          const count = await this.attempt(round, failed, async (some) => {
            const outcomes = await freeze(this.context, some, isDue)
            return outcomes.filter((outcome) => typeof outcome === "object").length
          })
          written += count
        }
      }
    })
    return written
  }

  /** Adds up what `work` counts, and goes on without the periods that it fails on. */
  private async attempt(
    periods: PeriodRef[],
    failed: BillingRun["failed"],
    work: (periods: PeriodRef[]) => Promise<number>,
  ): Promise<number> {
    const { database, log } = this.context
    const counts = await isolate(
      periods,
      async (some) => {
        try {
          return [await work(some)]
        } catch (error) {
          if (!isUnavailable(error)) throw error
          // One subject's statement can time out in every run. It is an outage only if a light read fails too.
          await log.metersOf(database.writes, [some[0].subject])
          await log.open?.(database.writes)
          throw new UsageError("not_allowed", messageOf(error))
        }
      },
      (error) => !isUnavailable(error),
      ({ id }, error) => {
        this.context.errors.note(`Billing period ${id}`, error)
        failed.push({ periodId: id, message: messageOf(error) })
        return 0
      },
    )
    return counts.reduce((total, count) => total + count)
  }
}
