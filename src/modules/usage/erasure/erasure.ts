import { setTimeout as sleep } from "node:timers/promises"
import type { ErasedSubject } from "../../../contracts/periods"
import { clearHistorySchema, subjectSchema } from "../../../contracts/recording"
import type { ClearedHistory } from "../../../contracts/recording"
import { parse } from "../../../core/input"
import { IN_ADVANCE } from "../../../core/rating/result"
import { ALL_TIME, iso } from "../../../core/time"
import { freeze, inRounds } from "../billing/freeze"
import type { Frozen } from "../billing/freeze"
import type { Context } from "../context"
import { underLongLock, underSubjectLock } from "../database/locks"
import type { Sql } from "../database/sql"
import { markCleared, markErased } from "../database/subjects"
import type { CatchUp } from "../ingest/catch-up"
import { keepKeys } from "../log/erased-keys"
import type { KeptKeys } from "../log/erased-keys"
import { eraseProblems } from "../notices/problems"
import { erasePeriods } from "../periods/erase"
import { resultsOf } from "../periods/results"
import { periodsOfSubject } from "../periods/store"
import type { PeriodRow } from "../periods/store"
import { refuseWhileHeld } from "../quotas/held-usage"
import type { LastSeen } from "../quotas/last-seen"
import { eraseQuotaRows } from "../quotas/store"
import type { ThresholdWatch } from "../quotas/thresholds"
import { endPeriods, mayOwe } from "./final-periods"
import type { LockedSubject } from "./final-periods"
import { emptyJournals } from "./journals"

const isUnbilled = (period: PeriodRow): boolean => !period.erased && (period.closedAt === null || period.late)

export class Erasure {
  constructor(
    private readonly context: Context,
    private readonly catchUp: CatchUp,
    private readonly lastSeen: LastSeen,
    private readonly thresholds: ThresholdWatch,
  ) {}

  async clearHistory(input: unknown): Promise<ClearedHistory> {
    const { subject, before } = parse(clearHistorySchema, input)
    await this.catchUp.beforeRead({ subject })
    const cleared = await underLongLock(this.context.database, subject, async (sql, subjectId, now) => {
      // The cutoff stops at now: usage that has not happened yet keeps its metadata.
      const cutoff = Math.min(before ?? Infinity, now + 1)
      await markCleared(sql, subjectId, cutoff, now)
      await this.context.log.clearMetadata(sql, subject, before ?? ALL_TIME.to)
      return { subject, before: iso(cutoff) }
    })
    await this.removeCopies(subject)
    return cleared
  }

  async eraseSubject(input: unknown): Promise<ErasedSubject> {
    const { subject } = parse(subjectSchema, input)
    const { database, options, outbox } = this.context
    // What other processes acknowledged before this call belongs on the last bill, and so does work that is held.
    const isBilled = await mayOwe(this.context, subject)
    const flushDelay = Math.min(options.closeDelayMs, 2 * options.flushIntervalMs)
    if (isBilled) await Promise.all([sleep(flushDelay), this.catchUp.peers.flushSlowerOnes()])
    await this.catchUp.beforeBilling()
    await this.thresholds.check()

    // Most of the work is done with the subject unlocked, since a large one takes a while.
    const kept: KeptKeys = new Map()
    const subjectId = await underSubjectLock(database.writes, subject, async (sql, subjectId, now) => {
      if (isBilled) await refuseWhileHeld(sql, subjectId, now)
      await endPeriods(this.context, sql, { subject, subjectId, now })
      return subjectId
    })
    await this.bill(database.writes, subjectId)
    await outbox.deliver()
    await keepKeys(this.context.log, database.writes, subject, kept)

    // The same again for what has arrived meanwhile, now under the lock from start to end.
    await this.catchUp.beforeBilling()
    const erased = await underLongLock(database, subject, async (sql, _, now) => {
      if (isBilled) await refuseWhileHeld(sql, subjectId, now)
      await endPeriods(this.context, sql, { subject, subjectId, now })
      await this.bill(sql, subjectId)
      await keepKeys(this.context.log, sql, subject, kept)
      return this.erase(sql, { subject, subjectId, now })
    })
    database.clock.saw(Date.parse(erased.erasedAt) + 1)
    this.lastSeen.forget(subject)
    await outbox.deliver()
    await this.removeCopies(subject)
    return erased
  }

  private async removeCopies(subject: string): Promise<void> {
    const { database, options, log } = this.context
    // Also empties the inbox. The cutoff drops what either still holds of the subject.
    await emptyJournals(options.journalDir, this.catchUp, subject)
    await log.finishDeletions?.(database.writes, [subject])
  }

  private async bill(sql: Sql, subjectId: number): Promise<void> {
    const unbilled = (await periodsOfSubject(sql, subjectId, 0)).filter(isUnbilled)
    const outcomes: Frozen[] = []
    for (const round of inRounds(unbilled))
      outcomes.push(...(await freeze(this.context, round, isUnbilled, sql)))
    // What one period draws on a credit, or gives back, can change the bill of another.
    if (outcomes.some((outcome) => typeof outcome === "object" && outcome.inputs?.credits))
      await this.bill(sql, subjectId)
  }

  private async erase(sql: Sql, { subject, subjectId, now }: LockedSubject): Promise<ErasedSubject> {
    const periodIds = (await periodsOfSubject(sql, subjectId, 0)).map(({ id }) => id)
    await this.context.log.erase(sql, subject)
    await eraseQuotaRows(sql, subjectId)
    await eraseProblems(sql, subject)
    await this.context.outbox.erase(sql, subject)
    await erasePeriods(sql, subjectId, now + 1)
    await markErased(sql, subjectId, now + 1)
    const results = await resultsOf(sql, periodIds, IN_ADVANCE)
    return { subject, erasedAt: iso(now), results: [...results.values()].flat() }
  }
}
