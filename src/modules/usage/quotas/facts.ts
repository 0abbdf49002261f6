import type { Limits } from "../../../contracts/limits"
import type { PlanAssignment } from "../../../contracts/periods"
import { overlaid } from "../../../core/quotas/quota"
import type { Pair } from "../../../core/quotas/quota"
import { termsOfTrial } from "../../../core/rating/term-rules"
import type { Quota } from "../../../core/rating/terms"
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
}

/** Names as a `text[]` within a statement. In hex they need no quoting, and no name holds a line break. */
function inlined(names: string[]): string {
  const hex = Buffer.from(names.join("\n")).toString("hex")
  return `string_to_array(convert_from(decode('${hex}', 'hex'), 'UTF8'), chr(10))`
}

/** Without parameters, so that it travels with the `begin` of a decision. */
export function readFacts(sql: Sql, pairs: Pair[], locking: boolean): Promise<Facts[]> {
  const [subjects, meters] = [pairs.map(({ subject }) => subject), pairs.map(({ meter }) => meter)]
  return sql.query(
    `select now_ms as now, subject_id as "subjectId", next_period_ms as "nextPeriodAt", period, counters, reserved,
       has_cutoffs as "hasCutoffs", limits, plans_revision as "plansRevision"
     from usage_quota_facts(${inlined(subjects)}, ${inlined(meters)}, ${locking})`,
  )
}

export const periodIsDue = ({ nextPeriodAt, now }: Facts): boolean =>
  nextPeriodAt !== null && nextPeriodAt <= now

export function runningOf({ period, now }: Facts): Facts["period"] {
  return period && now < period.to ? period : null
}

/** Limits follow a change of the plan at once. Only prices are kept from a period's start. */
export function quotasInForce(options: UsageOptions, plans: Plans, facts: Facts): Quota[] {
  const running = runningOf(facts)
  let quotas = plans.defaultQuotas
  if (running?.assignment) {
    const given = plans.givenTerms(running.assignment, facts.now)
    quotas = (given ? (running.trial ? termsOfTrial(given) : given) : running).quotas ?? []
  }
  if (facts.limits && !running?.isVersion1) quotas = overlaid(quotas, facts.limits.quotas)
  return quotas.filter(({ meter }) => !whyNoQuota(options, meter))
}
