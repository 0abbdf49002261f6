import type { PlanChoice } from "../../../core/requests/periods"
import type { FrozenTerms, Terms } from "../../../core/terms"
import type { UsageOptions } from "../options"

function freeze(options: UsageOptions, terms: Terms): FrozenTerms {
  const meters = Object.entries(options.meters)
    .filter(([, { aggregation }]) => aggregation !== "sum")
    .map(([meter, { aggregation, property }]) => [meter, { aggregation, property }])
  return meters.length > 0 ? { ...terms, meters: Object.fromEntries(meters) } : terms
}

/** The terms of a subject with no subscription, or null when the host has set none. */
export function defaultTerms(options: UsageOptions): FrozenTerms | null {
  const { currency, baseAmount, minimumAmount, rates, quotas } = options.billing
  return currency ? freeze(options, { currency, baseAmount, minimumAmount, rates, quotas }) : null
}

/** Null when the plan is not in the configuration. */
export function planTerms(options: UsageOptions, { plan, overrides }: PlanChoice): FrozenTerms | null {
  return Object.hasOwn(options.plans, plan) ? freeze(options, { ...options.plans[plan], ...overrides }) : null
}
