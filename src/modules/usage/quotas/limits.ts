import { setLimitsSchema } from "../../../contracts/limits"
import type { Limits, SubjectLimits } from "../../../contracts/limits"
import { UsageError } from "../../../core/errors"
import { parse } from "../../../core/input"
import { overlaid } from "../../../core/quotas/quota"
import type { Quota, Terms } from "../../../core/rating/terms"
import { iso } from "../../../core/time"
import type { Context } from "../context"
import { stampWallets } from "../credits/store"
import { underSubjectLock } from "../database/locks"
import type { Sql } from "../database/sql"
import { meterOptions, whyNoBalance } from "../options"
import { runningPeriod } from "../periods/store"
import { checkQuotaMeters } from "../subscriptions/request-checks"
import type { ThresholdWatch } from "./thresholds"

export async function ownLimits(sql: Sql, subjectId: number): Promise<Limits | null> {
  const [limits] = await sql.query<Limits>(
    'select quotas, spend_limit as "spendLimit", customer_spend_limit as "customerSpendLimit" from usage_limit where subject_id = $1',
    [subjectId],
  )
  return limits ?? null
}

export async function metersWithOwnLimits(sql: Sql): Promise<string[]> {
  const rows = await sql.query<{ meter: string }>(
    "select distinct quota ->> 'meter' as meter from usage_limit, json_array_elements(quotas) as quota",
  )
  return rows.map(({ meter }) => meter)
}

/** A limit has to be followed from call to call, which some rates and sinks do not allow. */
async function checkSpendLimit(
  { options, log }: Context,
  sql: Sql,
  terms: Partial<Terms> | null,
): Promise<void> {
  for (const { meter, model } of terms?.rates ?? []) {
    const isVolume = model === "volume" && meterOptions(options, meter).aggregation === "sum"
    const problem = isVolume
      ? `"${meter}" has a volume rate, under which more usage could cost less`
      : whyNoBalance(options, meter, await log.sinkOf(sql, meter))
    if (problem) throw new UsageError("not_allowed", `spendLimit: ${problem}`)
  }
}

/** A subject's own limits. They belong to no period, so changing them cuts none. */
export class OwnLimits {
  constructor(
    private readonly context: Context,
    private readonly thresholds: ThresholdWatch,
  ) {}

  async set(input: unknown): Promise<SubjectLimits> {
    const { subject, quotas: given = [], spendLimit, customerSpendLimit } = parse(setLimitsSchema, input)
    const { writes } = this.context.database
    await checkQuotaMeters(
      this.context,
      writes,
      (given ?? []).map(({ meter }, index) => ({ path: ["quotas", index, "meter"], meter })),
    )
    const limits = await underSubjectLock(writes, subject, async (sql, subjectId, now) => {
      const before = (await ownLimits(sql, subjectId)) ?? {
        quotas: [],
        spendLimit: null,
        customerSpendLimit: null,
      }
      const after: Limits = {
        quotas: given
          ? overlaid(before.quotas, given).filter((quota): quota is Quota => quota.limit !== null)
          : [],
        spendLimit: spendLimit === undefined ? before.spendLimit : spendLimit,
        customerSpendLimit: customerSpendLimit === undefined ? before.customerSpendLimit : customerSpendLimit,
      }
      await sql.query(
        `insert into usage_limit values ($1, $2, $3, $4)
         on conflict (subject_id) do update set quotas = excluded.quotas, spend_limit = excluded.spend_limit,
           customer_spend_limit = excluded.customer_spend_limit`,
        [subjectId, JSON.stringify(after.quotas), after.spendLimit, after.customerSpendLimit],
      )
      const running = await runningPeriod(sql, subjectId, now)
      if (spendLimit != null || customerSpendLimit != null) {
        const plans = await this.context.plans.read(sql)
        await checkSpendLimit(
          this.context,
          sql,
          (running?.inputs && plans.termsOfPeriod(running)) ?? plans.defaultTerms,
        )
        await stampWallets(sql, [subjectId])
      }
      return { subject, ...after, appliesFrom: iso(running && !running.inputs ? running.to : now) }
    })
    for (const { meter } of limits.quotas) await this.thresholds.add({ subject, meter })
    return limits
  }
}
