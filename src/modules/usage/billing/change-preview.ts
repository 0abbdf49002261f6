import { cancelSubscriptionSchema, subscribeSchema } from "../../../contracts/periods"
import { previewChangeSchema } from "../../../contracts/plan-changes"
import type { ChangePreview, PreviewedBill } from "../../../contracts/plan-changes"
import { parse } from "../../../core/input"
import { prorated } from "../../../core/rating/inputs"
import { totalOf } from "../../../core/rating/rating"
import { periodIdOf } from "../../../core/rating/result"
import { iso } from "../../../core/time"
import type { Context } from "../context"
import type { Sql } from "../database/sql"
import type { CatchUp } from "../ingest/catch-up"
import { periodsById, runningPeriod } from "../periods/store"
import type { PeriodRow } from "../periods/store"
import { applyCancellation, applySubscription, withStanding } from "../subscriptions/changes"
import type { Change } from "../subscriptions/changes"
import { sameAssignment } from "../subscriptions/next-cycle"
import { nextStep } from "../subscriptions/opening"
import { readSubscription } from "../subscriptions/schedule"
import { previewPeriod, withTerms } from "./rate-periods"

/** Carries a preview out of its transaction, which is rolled back by that. */
class Undone extends Error {
  constructor(readonly preview: ChangePreview) {
    super("The change was only previewed.")
  }
}

function baseOf({
  from,
  to,
  terms,
  inputs,
}: Pick<PeriodRow, "from" | "to" | "terms" | "inputs">): ChangePreview["nextBase"] {
  const { baseAmount = 0, currency } = terms!
  const advance = inputs?.advance
  return {
    amount: inputs ? prorated(baseAmount, advance ?? inputs.share) : baseAmount,
    currency,
    from: iso(from),
    to: advance?.endsAt ?? iso(to),
    billedAt: iso(advance ? from : to),
  }
}

/** Makes the real change and undoes it, so that a preview cannot differ from what would happen. */
export class ChangePreviews {
  constructor(
    private readonly context: Context,
    private readonly catchUp: CatchUp,
  ) {}

  async preview(input: unknown): Promise<ChangePreview> {
    const { context } = this
    const { plan } = parse(previewChangeSchema, input)
    const subscription = plan === undefined ? null : parse(subscribeSchema, input)
    const request = subscription ?? parse(cancelSubscriptionSchema, input)
    await this.catchUp.beforeRead({ subject: request.subject })
    try {
      return await withStanding(context, request, async (sql, standing) => {
        const change = subscription
          ? await applySubscription(context, sql, subscription, standing)
          : await applyCancellation(sql, request, standing)
        throw new Undone({
          effectiveAt: iso(change.effectiveAt),
          billedAtOnce: await this.billsOf(sql, change),
          nextBase: subscription && (await this.nextBase(sql, standing.subjectId, change.now)),
        })
      })
    } catch (error) {
      if (error instanceof Undone) return error.preview
      throw error
    }
  }

  private async billsOf(
    sql: Sql,
    { endedPeriodId, periods, inAdvance, now }: Change,
  ): Promise<PreviewedBill[]> {
    const past = periods.filter(({ to }) => to <= now).map(({ subject, from }) => periodIdOf(subject, from))
    const rows = await periodsById(sql, endedPeriodId ? [endedPeriodId, ...past] : past)
    const plans = await this.context.plans.read(sql)
    // The job never closes a period that was opened by hand.
    const ended = rows.filter(({ assignment }) => assignment).map((row) => withTerms(plans, row))
    // From totals, since hashing a large period would keep the subject locked.
    const ratings = await Array.fromAsync(ended, (period) => previewPeriod(this.context, sql, period))
    const bills: PreviewedBill[] = [
      ...inAdvance.map(({ from, to, currency, lines, total }) => ({
        kind: "advance" as const,
        from,
        to,
        currency,
        lines,
        total,
      })),
      ...ratings.map(({ period: { from, to, terms }, lines }) => ({
        kind: "close" as const,
        from: iso(from),
        to: iso(to),
        currency: terms.currency,
        lines,
        total: totalOf(lines),
      })),
    ]
    return bills.sort((left, right) => Date.parse(left.from) - Date.parse(right.from))
  }

  private async nextBase(sql: Sql, subjectId: number, now: number): Promise<ChangePreview["nextBase"]> {
    let schedule = (await readSubscription(sql, subjectId))!
    const running = await runningPeriod(sql, subjectId, now)
    const isOnPlan = running?.assignment && sameAssignment(running.assignment, schedule.assignment)
    if (isOnPlan && !running.trial && !running.inputs?.advance) return baseOf(running)

    // Neither a trial nor the months that are left of a paid year have a base.
    const plans = await this.context.plans.read(sql)
    for (;;) {
      const { period, next } = nextStep(plans, schedule)
      if (!period.trial && !schedule.carried.year) return baseOf(period)
      schedule = next
    }
  }
}
