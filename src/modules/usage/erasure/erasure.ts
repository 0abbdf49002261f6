import { setTimeout as sleep } from "node:timers/promises"
import { UsageError } from "../../../core/errors"
import { parse } from "../../../core/input"
import type { ErasedSubject } from "../../../core/requests/periods"
import { clearHistorySchema, subjectSchema } from "../../../core/requests/recording"
import type { ClearedHistory } from "../../../core/requests/recording"
import { ALL_TIME, iso } from "../../../core/time"
import type { Context } from "../context"
import { underSubjectLock } from "../database/locks"
import { freeze } from "../periods/freeze"
import { resultsOf } from "../periods/results"
import { periodsOfSubject } from "../periods/store"
import type { PeriodRow } from "../periods/store"
import type { LastSeen } from "../quotas/last-seen"
import type { Sql } from "../sink"
import type { Upkeep } from "../upkeep"
import { endPeriods, mayOwe } from "./final-periods"
import { emptyJournals } from "./journals"

const BILLING_ATTEMPTS = 5

const isUnbilled = (period: PeriodRow): boolean => !period.erased && (period.closedAt === null || period.late)

export class Erasure {
  constructor(
    private readonly context: Context,
    private readonly upkeep: Upkeep,
    private readonly lastSeen: LastSeen,
  ) {}

  async clearHistory(input: unknown): Promise<ClearedHistory> {
    const { subject, before } = parse(clearHistorySchema, input)
    await this.upkeep.beforeRead()
    const cleared = await underSubjectLock(
      this.context.database.reads,
      subject,
      async (sql, subjectId, now) => {
        // The cutoff stops at now: usage that has not happened yet keeps its metadata.
        const cutoff = Math.min(before ?? Infinity, now + 1)
        await sql.query(
          `update usage_subject set cleared_before_ms = greatest(cleared_before_ms, $2), cleared_ms = greatest(cleared_ms, $3)
         where id = $1`,
          [subjectId, cutoff, cutoff > now ? cutoff : null],
        )
        for (const sink of this.context.sinks.all)
          await sink.clearMetadata(sql, subject, before ?? ALL_TIME.to)
        return { subject, before: iso(cutoff) }
      },
    )
    await emptyJournals(this.context.options.journalDir, this.upkeep, subject)
    return cleared
  }

  async eraseSubject(input: unknown): Promise<ErasedSubject> {
    const { subject } = parse(subjectSchema, input)
    const { database, options, outbox } = this.context
    // What other processes acknowledged before this call belongs on the last bill.
    if (await mayOwe(this.context, subject))
      await sleep(Math.min(options.closeDelayMs, 2 * options.flushIntervalMs))
    await this.upkeep.beforeBilling()
    await this.upkeep.flush()
    const subjectId = await endPeriods(this.context, subject)

    for (let attempt = 0; attempt < BILLING_ATTEMPTS; attempt++) {
      const unbilled = (await periodsOfSubject(database.reads, subjectId, 0)).filter(isUnbilled)
      if (unbilled.length > 0) await freeze(this.context, unbilled, isUnbilled)
      await outbox.deliver()
      const erased = await underSubjectLock(database.reads, subject, (sql, _, now) =>
        this.eraseIfBilled(sql, subject, subjectId, now),
      )
      if (erased) {
        this.lastSeen.forget(subject)
        // Also empties the inbox. The cutoff drops what either still holds of the subject.
        await emptyJournals(options.journalDir, this.upkeep, subject)
        return erased
      }
    }
    throw new UsageError(
      "unavailable",
      "The subject keeps getting usage that is not billed yet. Stop it, and try again.",
    )
  }

  private async eraseIfBilled(
    sql: Sql,
    subject: string,
    subjectId: number,
    now: number,
  ): Promise<ErasedSubject | null> {
    const periods = await periodsOfSubject(sql, subjectId, 0)
    if (periods.some(isUnbilled)) return null
    await sql.query("set local idle_in_transaction_session_timeout = 0")
    for (const sink of this.context.sinks.all) await sink.erase(sql, subject)
    await sql.query(
      `with counters as (delete from usage_counter where meter_id = any (array(select id from usage_meter)) and subject_id = $1),
         reservations as (delete from usage_reservation where subject_id = $1),
         grants as (delete from usage_grant where subject_id = $1),
         subscription as (delete from usage_subscription where subject_id = $1),
         problems as (delete from usage_problem where subject = $2),
         messages as (delete from usage_outbox where data ->> 'subject' = $2),
         periods as (update usage_period set erased = true where subject_id = $1),
         hours as (update usage_result_state set hours = null
           where result_id in (select id from usage_result where period_id = any ($4)))
       update usage_subject set name = null, erased_ms = $3 where id = $1`,
      [subjectId, subject, now + 1, periods.map(({ id }) => id)],
    )
    const results = [
      ...(
        await resultsOf(
          sql,
          periods.map(({ id }) => id),
        )
      ).values(),
    ].flat()
    return { subject, erasedAt: iso(now), results }
  }
}
