import type { SubjectOverview } from "../../../contracts/periods"
import { name, parse } from "../../../core/input"
import { quotaStates } from "../../../core/quotas/quota"
import type { Closing } from "../billing/closing"
import type { Context } from "../context"
import { readBalance } from "../credits/balance"
import { databaseNow, underSubjectLock } from "../database/locks"
import { subjectIds } from "../database/subjects"
import type { CatchUp } from "../ingest/catch-up"
import { runningPeriod, toPeriod } from "../periods/store"
import { metersWithQuotas, reviewAccounts } from "../quotas/accounts"
import { ownLimits } from "../quotas/limits"
import type { Purses } from "../quotas/purses"
import { openDuePeriods } from "../subscriptions/opening"
import { readSubscription } from "../subscriptions/schedule"
import { describeSubscription } from "../subscriptions/subscriptions"

export class Subjects {
  constructor(
    private readonly context: Context,
    private readonly closing: Closing,
    private readonly catchUp: CatchUp,
    private readonly purses: Purses,
  ) {}

  async get(given: unknown): Promise<SubjectOverview> {
    const { database, options, plans } = this.context
    const subject = parse(name, given, "subject")
    await this.catchUp.beforeRead({ subject })
    const [subjectId] = await subjectIds(database.reads, [subject])
    const now = await databaseNow(database.reads)
    const next = subjectId === null ? null : await readSubscription(database.reads, subjectId)
    // So that the answer is right with every job switched off.
    if (next && next.nextAt <= now)
      await underSubjectLock(database.writes, subject, (sql, id) =>
        openDuePeriods(this.context, sql, [id], now),
      )

    const meters = await metersWithQuotas(this.context, database.reads, subject)
    const accounts = await reviewAccounts(
      this.context,
      database.reads,
      // Money belongs to the subject, so the account of any meter has it.
      (meters.length > 0 ? meters : [""]).map((meter) => ({ subject, meter })),
    )
    const quotas = accounts.flatMap(quotaStates)
    const funds = (await this.purses.peek(database.reads, accounts)).get(subject)?.purse.funds()
    const spendLimit = funds?.spendLimit ?? null
    if (subjectId === null)
      return {
        subject,
        subscription: null,
        period: null,
        preview: null,
        quotas,
        limits: null,
        balance: null,
        spendLimit,
      }

    const running = await runningPeriod(database.reads, subjectId, now)
    const priced = running && !running.erased && (running.terms ?? plans.lastRead.defaultTerms)
    const balance = accounts[0].money && (await readBalance(this.context, database.reads, subjectId, now))
    return {
      subject,
      subscription: await describeSubscription(database.reads, subject, subjectId, running),
      period: running ? toPeriod(running, options) : null,
      preview: priced ? await this.closing.preview(running.id) : null,
      quotas,
      limits: await ownLimits(database.reads, subjectId),
      balance: balance && (balance.credits.length > 0 || funds?.balance) ? balance : null,
      spendLimit,
    }
  }
}
