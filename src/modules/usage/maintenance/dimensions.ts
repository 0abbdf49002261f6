import { pricedProperties } from "../../../core/rating/terms"
import type { Dimension } from "../log/event-log"
import type { UsageOptions } from "../options"
import type { Plans } from "../plans/plans"

/**
 * What totals are cached by: the properties by which a plan prices a meter, together for amounts and each on its own
 * for breakdowns, and each property that a meter lists.
 */
export function dimensionsOf(options: UsageOptions, plans: Plans): Dimension[] {
  const priced = plans.allTerms.flatMap((terms) =>
    [...new Set(terms.rates?.map(({ meter }) => meter))].map((meter) => ({
      meter,
      names: [...new Set(pricedProperties(terms, meter))].sort(),
    })),
  )
  const listed = Object.entries(options.meters).flatMap(([meter, { dimensions = [] }]) =>
    dimensions.map((name) => ({ meter, names: [name] })),
  )
  const single = priced.flatMap(({ meter, names }) => names.map((name) => ({ meter, names: [name] })))
  return [...priced, ...single, ...listed].filter(({ names }) => names.length > 0)
}
