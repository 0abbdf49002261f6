import type { PlanChoice } from "../../../contracts/periods"
import { lacksCurrency, NO_CURRENCY } from "../../../core/rating/terms"
import type { FrozenTerms, Terms } from "../../../core/rating/terms"
import type { UsageOptions } from "../options"

function withAggregations(options: UsageOptions, terms: Terms): FrozenTerms {
  const meters = Object.entries(options.meters)
    .filter(([, { aggregation }]) => aggregation !== "sum")
    .map(([meter, { aggregation, property }]) => [meter, { aggregation, property }])
  return meters.length > 0 ? { ...terms, meters: Object.fromEntries(meters) } : terms
}

/** The terms of a subject with no subscription, or null when the host has set none. */
export function defaultTerms(options: UsageOptions): FrozenTerms | null {
  const { currency, baseAmount, minimumAmount, rates, quotas } = options.billing
  return currency ? withAggregations(options, { currency, baseAmount, minimumAmount, rates, quotas }) : null
}

/** Null when the plan has left the configuration, or has lost the currency that the overrides need. */
export function planTerms(options: UsageOptions, { plan, overrides }: PlanChoice): FrozenTerms | null {
  if (!Object.hasOwn(options.plans, plan)) return null
  const terms = { ...options.plans[plan], ...overrides }
  return lacksCurrency(terms)
    ? null
    : withAggregations(options, { ...terms, currency: terms.currency ?? NO_CURRENCY })
}
