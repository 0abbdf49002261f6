import { setTimeout as sleep } from "node:timers/promises"
import { parse } from "../../../core/input"
import type { ErasedSubject } from "../../../contracts/periods"
import { clearHistorySchema, subjectSchema } from "../../../contracts/recording"
import type { ClearedHistory } from "../../../contracts/recording"
import { ALL_TIME, iso } from "../../../core/time"
import type { Context } from "../context"
import { underSubjectLock } from "../database/locks"
import { freeze } from "../billing/freeze"
import { resultsOf } from "../billing/results"
import { periodsOfSubject } from "../periods/store"
import type { PeriodRow } from "../periods/store"
import type { LastSeen } from "../quotas/last-seen"
import type { Sql } from "../log/sink"
import type { Upkeep } from "../maintenance/maintenance"
import { keepKeys } from "../log/erased-keys"
import type { KeptKeys } from "../log/erased-keys"
import { endPeriods, mayOwe } from "./final-periods"
import type { LockedSubject } from "./final-periods"
import { emptyJournals } from "./journals"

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
    await this.removeCopies(subject)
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

    // Most of the work is done with the subject unlocked, since a large one takes a while.
    const kept: KeptKeys = new Map()
    const subjectId = await underSubjectLock(database.reads, subject, async (sql, subjectId, now) => {
      await endPeriods(this.context, sql, { subject, subjectId, now })
      return subjectId
    })
    await this.bill(database.reads, subjectId)
    await outbox.deliver()
    await keepKeys(this.context, database.reads, subject, kept)

    // The same again for what has arrived meanwhile, now under the lock from start to end.
    await this.upkeep.beforeBilling()
    const erased = await underSubjectLock(database.reads, subject, async (sql, _, now) => {
      // Another sink may take this long to read a large subject.
      await sql.query("set local idle_in_transaction_session_timeout = '10min'")
      await endPeriods(this.context, sql, { subject, subjectId, now })
      await this.bill(sql, subjectId)
      await keepKeys(this.context, sql, subject, kept)
      return this.erase(sql, { subject, subjectId, now })
    })
    this.lastSeen.forget(subject)
    await outbox.deliver()
    await this.removeCopies(subject)
    return erased
  }

  private async removeCopies(subject: string): Promise<void> {
    const { database, options, sinks } = this.context
    // Also empties the inbox. The cutoff drops what either still holds of the subject.
    await emptyJournals(options.journalDir, this.upkeep, subject)
    for (const sink of sinks.all) await sink.finishDeletions?.(database.reads, [subject])
  }

  private async bill(sql: Sql, subjectId: number): Promise<void> {
    const unbilled = (await periodsOfSubject(sql, subjectId, 0)).filter(isUnbilled)
    if (unbilled.length > 0) await freeze(this.context, unbilled, isUnbilled, sql)
  }

  private async erase(sql: Sql, { subject, subjectId, now }: LockedSubject): Promise<ErasedSubject> {
    const periodIds = (await periodsOfSubject(sql, subjectId, 0)).map(({ id }) => id)
    for (const sink of this.context.sinks.all) await sink.erase(sql, subject)
    // A period that reached ahead ends at the cutoff, so that the id can be billed again from then on.
    await sql.query(
      `with counters as (delete from usage_counter where meter_id = any (array(select id from usage_meter)) and subject_id = $1),
         reservations as (delete from usage_reservation where subject_id = $1),
         grants as (delete from usage_grant where subject_id = $1),
         problems as (delete from usage_problem where subject = $2),
         messages as (delete from usage_outbox where data ->> 'subject' = $2),
         periods as (update usage_period set erased = true, to_ms = least(to_ms, greatest($3, from_ms + 1))
           where subject_id = $1),
         hours as (update usage_result_state set hours = null
           where result_id in (select id from usage_result where period_id = any ($4)))
       update usage_subject set name = null, erased_ms = $3 where id = $1`,
      [subjectId, subject, now + 1, periodIds],
    )
    const results = await resultsOf(sql, periodIds)
    return { subject, erasedAt: iso(now), results: [...results.values()].flat() }
  }
}
