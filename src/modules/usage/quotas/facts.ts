import type { Limits } from "../../../contracts/limits"
import type { PlanAssignment } from "../../../contracts/periods"
import type { Pending } from "../../../core/credits/standing"
import { overlaid } from "../../../core/quotas/quota"
import type { Pair } from "../../../core/quotas/quota"
import { spendLimitInForce } from "../../../core/quotas/spend-limit"
import { termsOfTrial } from "../../../core/rating/term-rules"
import type { Quota, Terms } from "../../../core/rating/terms"
import type { Sql } from "../database/sql"
import { whyNoQuota } from "../options"
import type { UsageOptions } from "../options"
import type { Plans } from "../plans/plans"

/** All that the database knows of a subject and a meter, from one snapshot. */
export type Facts = {
  now: number
  subjectId: number | null
  nextPeriodAt: number | null
  period: {
    to: number
    quotaFrom: number
    quotaTo: number
    assignment: PlanAssignment | null
    trial: boolean
    isVersion1: boolean
    quotas: Quota[] | null
  } | null
  /** JSON text. */
  counters: string | null
  reserved: bigint
  /** Of any subject that was locked with this one. */
  hasCutoffs: boolean | null
  limits: Limits | null
  plansRevision: string
  /** `stamp` is the last transaction that changed the subject's money, and `transaction` is this one. */
  wallet: { stamp: string; transaction: string | null; announced: string[]; pending: Pending[] | null } | null
}

/** What a decision needs to find its subject's purse. */
export type MoneyFacts = Pick<Facts, "now" | "subjectId" | "plansRevision" | "wallet"> &
  Pick<Terms, "onFailure"> & { spendLimit: number | null; pending: Pending[] }

/** Names as a `text[]` within a statement. In hex they need no quoting, and no name holds a line break. */
function inlined(names: string[]): string {
  const hex = Buffer.from(names.join("\n")).toString("hex")
  return `string_to_array(convert_from(decode('${hex}', 'hex'), 'UTF8'), chr(10))`
}

/** Without parameters, so that it travels with the `begin` of a decision. */
export async function readFacts(sql: Sql, pairs: Pair[], locking: boolean): Promise<Facts[]> {
  const [subjects, meters] = [pairs.map(({ subject }) => subject), pairs.map(({ meter }) => meter)]
  const rows = await sql.query<Facts>(
    `select now_ms as now, subject_id as "subjectId", next_period_ms as "nextPeriodAt", period, counters, reserved,
       has_cutoffs as "hasCutoffs", limits, plans_revision as "plansRevision", wallet
     from usage_quota_facts(${inlined(subjects)}, ${inlined(meters)}, ${locking})`,
  )
  rows.forEach((row, index) => {
    if (subjects[index] !== subjects[index - 1]) return
    const { nextPeriodAt, period, limits, wallet } = rows[index - 1]
    Object.assign(row, { nextPeriodAt, period, limits, wallet })
  })
  return rows
}

export const periodIsDue = ({ nextPeriodAt, now }: Facts): boolean =>
  nextPeriodAt !== null && nextPeriodAt <= now

export function runningOf({ period, now }: Facts): Facts["period"] {
  return period && now < period.to ? period : null
}

/** Limits follow a change of the plan at once. Only prices are kept from a period's start. */
function termsInForce(plans: Plans, facts: Facts): Partial<Terms> {
  const running = runningOf(facts)
  if (!running?.assignment) return plans.defaultTerms ?? { quotas: plans.defaultQuotas }
  const given = plans.givenTerms(running.assignment, facts.now)
  if (!given) return { quotas: running.quotas ?? [] }
  return running.trial ? termsOfTrial(given) : given
}

/** `money` is there only if the subject has had a credit, or has a prepaid plan or a spend limit. */
export function limitsInForce(
  options: UsageOptions,
  plans: Plans,
  facts: Facts,
): { quotas: Quota[]; money?: MoneyFacts } {
  const terms = termsInForce(plans, facts)
  const isVersion1 = runningOf(facts)?.isVersion1
  const own = isVersion1 ? null : facts.limits
  const all = own ? overlaid(terms.quotas ?? [], own.quotas) : (terms.quotas ?? [])
  const quotas = all.filter(({ meter }) => !whyNoQuota(options, meter))

  const { now, subjectId, plansRevision, wallet } = facts
  const spendLimit = spendLimitInForce(terms, own)
  if (isVersion1 || (!wallet && !terms.prepaid && spendLimit === null)) return { quotas }
  const pending = wallet?.pending ?? []
  return {
    quotas,
    money: { now, subjectId, plansRevision, wallet, pending, spendLimit, onFailure: terms.onFailure },
  }
}
