import { filterOrNull } from "../../../core/events/selection"
import type { Selection } from "../../../core/events/selection"
import type { PropertyFilter } from "../../../core/input"
import type { Window } from "../../../core/time"
import { meterOptions } from "../options"
import type { UsageOptions } from "../options"

type Asked = Window & {
  meter: string
  subject?: string
  properties?: PropertyFilter | null
  except?: PropertyFilter[]
}

export function selectionOf(
  options: UsageOptions,
  { meter, subject, from, to, properties, except = [] }: Asked,
): Selection {
  const { aggregation, property, carry } = meterOptions(options, meter)
  const match = filterOrNull(properties)
  return { meter, subject: subject ?? null, from, to, match, except, aggregation, property, carry }
}
