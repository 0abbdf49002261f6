import type { UseQueryResult } from "@tanstack/react-query"
import type { PlanList } from "../../contracts/plans"
import { NO_CURRENCY } from "../../core/rating/terms"
import type { FrozenTerms, Terms } from "../../core/rating/terms"
import { useSettings, useUsage } from "./api"

export const usePlans = (): UseQueryResult<PlanList> => useUsage("/plans")

export const currencyOf = (terms: Partial<Terms>): string => terms.currency ?? NO_CURRENCY

/** The terms as a period that opened now would keep them. */
export function useFrozen(terms: Partial<Terms>): FrozenTerms {
  const meters = useSettings().data?.meters ?? []
  return {
    ...terms,
    currency: currencyOf(terms),
    meters: Object.fromEntries(meters.map(({ meter, aggregation }) => [meter, { aggregation }])),
    decimals: Object.fromEntries(meters.map(({ meter, decimals }) => [meter, decimals])),
  }
}
