import { UsageError } from "./errors"
import { HOUR_MS } from "./time"
import type { Window } from "./time"
import { clockAt, instantOf } from "./time-zones"

export const BILLING_INTERVALS = ["day", "week", "month", "year"] as const
export const BREAKDOWN_INTERVALS = ["hour", "day", "week", "month"] as const
const MAX_BUCKETS = 10_000

export type CalendarUnit = (typeof BREAKDOWN_INTERVALS)[number]
export type Cycle = { anchor: number; interval: (typeof BILLING_INTERVALS)[number]; timeZone: string }

/** Always counted from the anchor, so that a clamp to 28 February does not stick. */
export function cycleBoundary({ anchor, interval, timeZone }: Cycle, index: number): number {
  if (index === 0) return anchor
  return instantOf(clockAt(anchor, timeZone).add({ [`${interval}s`]: index }), timeZone)
}

const MEAN_HOURS = { day: 24, week: 168, month: 730.485, year: 8765.82 }

/** The one whole interval of a cycle that holds `instant`. */
export function cycleAround(cycle: Cycle, instant: number): Window {
  let index = Math.floor((instant - cycle.anchor) / (MEAN_HOURS[cycle.interval] * HOUR_MS))
  let from = cycleBoundary(cycle, index)
  while (from > instant) from = cycleBoundary(cycle, --index)
  for (;;) {
    const to = cycleBoundary(cycle, ++index)
    if (to > instant) return { from, to }
    from = to
  }
}

export function boundaryAfter(cycle: Cycle, instant: number): number {
  return cycleAround(cycle, instant).to
}

function startOf(clock: Temporal.PlainDateTime, unit: CalendarUnit): Temporal.PlainDateTime {
  const start = clock.round({ smallestUnit: unit === "hour" ? "hour" : "day", roundingMode: "floor" })
  if (unit === "week") return start.subtract({ days: start.dayOfWeek - 1 })
  return unit === "month" ? start.with({ day: 1 }) : start
}

/** The hour, day, week (from Monday) or month that holds `instant`. */
export function calendarWindow(instant: number, unit: CalendarUnit, timeZone = "UTC"): Window {
  const start = startOf(clockAt(instant, timeZone), unit)
  return { from: instantOf(start, timeZone), to: edgeAfter(instant, unit, timeZone) }
}

function edgeAfter(instant: number, unit: CalendarUnit, timeZone: string): number {
  const now = clockAt(instant, timeZone)
  const next = startOf(now, unit).add({ [`${unit}s`]: 1 })
  // Counting on from now keeps to the second pass through a repeated time, and gives a repeated hour its own bucket.
  const counted = instant + now.until(next).total("milliseconds")
  const shown = clockAt(counted, timeZone)
  const isEdge = shown.equals(unit === "hour" ? startOf(shown, unit) : next)
  return isEdge ? counted : instantOf(next, timeZone)
}

/** The instants that cut `window` into calendar buckets, both ends included. */
export function bucketEdges(window: Window, unit: CalendarUnit | undefined, timeZone: string): number[] {
  if (!unit) return [window.from, window.to]
  const edges = [window.from]
  for (let edge = window.from; edge < window.to;) {
    if (edges.length > MAX_BUCKETS) {
      throw new UsageError(
        "invalid_data",
        `interval: gives more than ${MAX_BUCKETS} buckets. Use a longer one.`,
      )
    }
    edge = Math.min(edgeAfter(edge, unit, timeZone), window.to)
    edges.push(edge)
  }
  return edges
}
