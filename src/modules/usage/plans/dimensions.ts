import { pricedProperties } from "../../../core/rating/terms"
import type { Dimension } from "../log/event-log"
import type { UsageOptions } from "../options"
import type { Plans } from "./catalogue"

/** What totals are cached by: the properties by which a plan prices a meter, together, and each that a meter lists. */
export function dimensionsOf(_options: UsageOptions, plans: Plans): Dimension[] {
  const priced = plans.allTerms.flatMap((terms) =>
    [...new Set(terms.rates?.map(({ meter }) => meter))].map((meter) => ({
      meter,
      names: [...new Set(pricedProperties(terms, meter))].sort(),
    })),
  )
  return priced.filter(({ names }) => names.length > 0)
}
