import { name, parse } from "../../../core/input"
import { quotaStates } from "../../../core/quotas/quota"
import type { SubjectOverview } from "../../../contracts/periods"
import type { Context } from "../context"
import { underSubjectLock } from "../database/locks"
import { metersWithQuotas, reviewAccounts } from "../quotas/accounts"
import type { Upkeep } from "../maintenance/maintenance"
import type { Closing } from "../billing/closing"
import { openDuePeriods } from "../subscriptions/schedule"
import { toPeriod } from "../periods/store"
import { describeSubscription, runningPeriod } from "../subscriptions/subscriptions"
import { defaultTerms } from "../plans/catalogue"

export class Subjects {
  constructor(
    private readonly context: Context,
    private readonly closing: Closing,
    private readonly upkeep: Upkeep,
  ) {}

  async get(given: unknown): Promise<SubjectOverview> {
    const { database, options } = this.context
    const subject = parse(name, given, "subject")
    await this.upkeep.beforeRead()
    const [{ subjectId, now, due }] = await database.reads.query<{
      subjectId: number | null
      now: number
      due: boolean
    }>(
      `select id as "subjectId", now, exists (select from usage_subscription where subject_id = id and next_ms <= now) as due
       from usage_subject_id($1) as id, usage_now() as now`,
      [subject],
    )
    // So that the answer is right with every job switched off.
    if (due)
      await underSubjectLock(database.reads, subject, (sql, id) => openDuePeriods(sql, options, [id], now))

    const meters = await metersWithQuotas(database.reads, options, subject)
    const accounts = await reviewAccounts(
      this.context,
      database.reads,
      meters.map((meter) => ({ subject, meter })),
    )
    const quotas = accounts.flatMap(quotaStates)
    if (subjectId === null) return { subject, subscription: null, period: null, preview: null, quotas }

    const running = await runningPeriod(database.reads, subjectId, now)
    const priced = running && !running.erased && (running.terms ?? defaultTerms(options))
    return {
      subject,
      subscription: await describeSubscription(database.reads, subject, subjectId, running),
      period: running ? toPeriod(running, options) : null,
      preview: priced ? await this.closing.preview(running.id) : null,
      quotas,
    }
  }
}
