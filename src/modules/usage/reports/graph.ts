import { billFiltersSchema, subscriptionFiltersSchema } from "../../../contracts/graph"
import type { UsageBill, UsageSubscription } from "../../../contracts/graph"
import { parse } from "../../../core/input"
import type { Context } from "../context"
import { databaseNow } from "../database/locks"
import { subjectIds } from "../database/subjects"
import { findResults } from "../periods/results"
import { runningPeriod } from "../periods/store"
import { describeSubscription } from "../subscriptions/subscriptions"

/** Answers Medusa's Query from the ledger itself, so that nothing is copied or can fall out of step. */
export class Graph {
  constructor(private readonly context: Context) {}

  async bills(filters: unknown): Promise<UsageBill[]> {
    const { id, subject, order_id } = parse(billFiltersSchema, filters, "filters")
    const results = await findResults(this.context.database.reads, {
      ids: id,
      subjects: subject,
      invoiceIds: order_id,
    })
    return results.map((result) => ({
      id: result.id,
      subject: result.subject,
      period_id: result.periodId,
      revision: result.revision,
      starts_at: result.from,
      ends_at: result.to,
      closed_at: result.closedAt,
      currency_code: result.currency.toLowerCase(),
      total: result.total,
      lines: result.lines,
      digest: result.digest,
      order_id: result.invoiceId,
      order_status: result.order?.status ?? null,
    }))
  }

  async subscriptions(filters: unknown): Promise<UsageSubscription[]> {
    const { id, subject: named = id! } = parse(subscriptionFiltersSchema, filters, "filters")
    const subjects = named.filter((subject) => id?.includes(subject) ?? true)
    const sql = this.context.database.reads
    const now = await databaseNow(sql)
    const found: UsageSubscription[] = []
    for (const [index, subjectId] of (await subjectIds(sql, subjects)).entries()) {
      if (subjectId === null) continue
      const subject = subjects[index]
      const running = await runningPeriod(sql, subjectId, now)
      const subscription = await describeSubscription(sql, subject, subjectId, running)
      if (!subscription) continue
      found.push({
        id: subject,
        subject,
        plan: subscription.plan,
        interval: subscription.interval,
        time_zone: subscription.timeZone,
        anchor: subscription.anchor,
        pending_plan: subscription.pending?.plan ?? null,
        trial_ends_at: subscription.trialEndsAt,
        ends_at: subscription.endsAt,
      })
    }
    return found
  }
}
