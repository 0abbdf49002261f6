import { DateTime } from "luxon"
import { UsageError } from "./errors"
import { HOUR_MS } from "./time"
import type { Window } from "./time"

export const BILLING_INTERVALS = ["day", "week", "month", "year"] as const
export const BREAKDOWN_INTERVALS = ["hour", "day", "week", "month"] as const
export const MAX_BUCKETS = 10_000

export type CalendarUnit = (typeof BREAKDOWN_INTERVALS)[number]
export type Cycle = { anchor: number; interval: (typeof BILLING_INTERVALS)[number]; timeZone: string }

/** Always counted from the anchor, so that a clamp to 28 February does not stick. */
export function cycleBoundary({ anchor, interval, timeZone }: Cycle, index: number): number {
  return DateTime.fromMillis(anchor, { zone: timeZone })
    .plus({ [interval]: index })
    .toMillis()
}

const MEAN_HOURS = { day: 24, week: 168, month: 730.485, year: 8765.82 }

export function boundaryAfter(cycle: Cycle, instant: number): number {
  let index = Math.floor((instant - cycle.anchor) / (MEAN_HOURS[cycle.interval] * HOUR_MS))
  while (cycleBoundary(cycle, index) > instant) index--
  for (;;) {
    const boundary = cycleBoundary(cycle, ++index)
    if (boundary > instant) return boundary
  }
}

/** The hour, day, week (from Monday) or month of `timeZone` that holds `instant`. */
export function calendarWindow(instant: number, unit: CalendarUnit, timeZone = "UTC"): Window {
  const start = DateTime.fromMillis(instant, { zone: timeZone }).startOf(unit)
  let to = start
    .plus({ [unit]: 1 })
    .startOf(unit)
    .toMillis()
  // Where clocks go back by half an hour, the next hour's start can resolve to this one's.
  if (to <= instant)
    to = start
      .plus({ [unit]: 2 })
      .startOf(unit)
      .toMillis()
  return { from: start.toMillis(), to }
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
    edge = Math.min(calendarWindow(edge, unit, timeZone).to, window.to)
    edges.push(edge)
  }
  return edges
}
