import { isUnavailable, messageOf, UsageError } from "../../../core/errors"
import type { BillingRun } from "../../../contracts/periods"
import { periodIdOf } from "../../../core/rating/result"
import { DAY_MS } from "../../../core/time"
import type { Context } from "../context"
import { inLanes } from "../database/lanes"
import { databaseNow, lockSubjects } from "../database/locks"
import { isolate } from "../database/isolate"
import type { Upkeep } from "../maintenance/maintenance"
import { freeze } from "./freeze"
import type { PeriodRef } from "./freeze"
import { openDuePeriods } from "../subscriptions/schedule"
import type { PeriodRow } from "../periods/store"

const AT_ONCE = 250

/** Each step finds its work through an index of what is due, and checks again under the subjects' locks. */
export class BillingJob {
  constructor(
    private readonly context: Context,
    private readonly upkeep: Upkeep,
  ) {}

  async run(): Promise<BillingRun> {
    const { database, options, outbox } = this.context
    // Read before the flush: a period is due only if its delay had passed by then.
    const now = await databaseNow(database.reads)
    await this.upkeep.beforeBilling()
    const failed: BillingRun["failed"] = []
    const opened = await this.openPeriods(now, failed)
    const closed = await this.freezeAll(
      "closed_ms is null and choice is not null and to_ms <= $1",
      now - options.closeDelayMs,
      (period) => period.closedAt === null,
      failed,
    )
    const adjusted = await this.freezeAll(
      "closed_ms is not null and late_sequence is not null and coalesce(adjusted_ms, 0) <= $1",
      now - DAY_MS,
      (period) => period.late && (period.adjustedAt ?? 0) <= now - DAY_MS,
      failed,
    )
    await outbox.deliver()
    return { opened, closed, adjusted, failed }
  }

  private async openPeriods(now: number, failed: BillingRun["failed"]): Promise<number> {
    const { database, options } = this.context
    let opened = 0
    for (let after = { from: -1, subjectId: 0 }; ;) {
      const due = await database.reads.query<{ subject: string; subjectId: number; from: number }>(
        `select subject, subject_id as "subjectId", next_ms as "from" from usage_subscription
         where next_ms <= $1 and (next_ms, subject_id) > ($2, $3) order by next_ms, subject_id limit $4`,
        [now, after.from, after.subjectId, AT_ONCE],
      )
      if (due.length === 0) return opened
      const periods = due.map(({ subject, from }) => ({ id: periodIdOf(subject, from), subject }))
      opened += await this.attempt(periods, failed, (some) =>
        database.reads.transaction(async (sql) => {
          const { ids } = await lockSubjects(
            sql,
            some.map(({ subject }) => subject),
          )
          return openDuePeriods(sql, options, ids, now)
        }),
      )
      after = due[due.length - 1]
    }
  }

  private async freezeAll(
    condition: string,
    bound: number,
    isDue: (period: PeriodRow) => boolean,
    failed: BillingRun["failed"],
  ): Promise<number> {
    const pages = this.duePeriods(condition, bound)
    let written = 0
    await inLanes(async () => {
      for await (const due of pages) {
        const count = await this.attempt(due, failed, async (some) => {
          const outcomes = await freeze(this.context, some, isDue)
          return outcomes.filter((outcome) => typeof outcome === "object").length
        })
        written += count
      }
    })
    return written
  }

  private async *duePeriods(condition: string, bound: number): AsyncGenerator<PeriodRef[]> {
    for (let after = { to: 0, id: "" }; ;) {
      const due = await this.context.database.reads.query<PeriodRef & { to: number }>(
        `select id, to_ms as "to", (select name from usage_subject where id = subject_id) as subject
         from usage_period where ${condition} and (to_ms, id) > ($2, $3) order by to_ms, id limit $4`,
        [bound, after.to, after.id, AT_ONCE],
      )
      if (due.length === 0) return
      yield due
      after = due[due.length - 1]
    }
  }

  /** Adds up what `work` counts, and goes on without the periods that it fails on. */
  private async attempt(
    periods: PeriodRef[],
    failed: BillingRun["failed"],
    work: (periods: PeriodRef[]) => Promise<number>,
  ): Promise<number> {
    const { database, sinks } = this.context
    const counts = await isolate(
      periods,
      async (some) => {
        try {
          return [await work(some)]
        } catch (error) {
          if (!isUnavailable(error)) throw error
          // One subject's statement can time out in every run. It is an outage only if a light read fails too.
          await sinks.metersOf(database.reads, [some[0].subject])
          await sinks.open(database.reads)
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
