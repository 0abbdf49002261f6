import { filterOrNull } from "../events/selection"
import type { Selection } from "../events/selection"
import type { PropertyFilter } from "../input"
import type { Window } from "../time"
import { aggregationOf } from "./terms"
import type { FrozenTerms } from "./terms"

export type LineSelection = Selection & { subject: string; rate: number | null }

type Placed = { meter: string; filter: PropertyFilter | null; from: number }

/** Splits a period's events into its lines: each is in exactly one, that of the first rate it matches. */
export function lineSelections(
  period: Window & { id?: string; subject: string; terms: FrozenTerms },
  metersWithEvents: string[],
): LineSelection[] {
  const { subject, terms } = period
  const rates = (terms.rates ?? []).map(({ meter, where, from }): Placed => {
    const starts = from === undefined ? period.from : Date.parse(from)
    return { meter, filter: filterOrNull(where), from: Math.min(Math.max(starts, period.from), period.to) }
  })
  const selection = (
    meter: string,
    rate: number | null,
    window: Window,
    earlier: Placed[],
  ): LineSelection => ({
    meter,
    subject,
    ...window,
    ...aggregationOf(terms, meter),
    rate,
    match: rate === null ? null : rates[rate].filter,
    except: earlier.flatMap((other) => (other.meter === meter && other.filter ? [other.filter] : [])),
  })

  // What no rate prices changes whenever a rate is added, so each stretch between two additions is a line.
  const unpriced = (meter: string): LineSelection[] => {
    const own = rates.filter((rate) => rate.meter === meter)
    const edges = [...new Set([period.from, ...own.map(({ from }) => from), period.to])].sort((a, b) => a - b)
    return edges.slice(0, -1).flatMap((from, index) => {
      const inForce = own.filter((rate) => rate.from <= from)
      if (inForce.some(({ filter }) => filter === null)) return []
      return [selection(meter, null, { from, to: edges[index + 1] }, inForce)]
    })
  }
  return [
    ...rates.map(({ meter, from }, index) => {
      const earlier = rates.slice(0, index)
      // A rate that was added behind one for the whole meter is left with nothing.
      const isHidden = earlier.some((other) => other.meter === meter && other.filter === null)
      return selection(meter, index, { from: isHidden ? period.to : from, to: period.to }, earlier)
    }),
    ...[...new Set(metersWithEvents)].sort().flatMap(unpriced),
  ]
}
