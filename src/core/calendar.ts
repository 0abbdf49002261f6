import { DateTime, Info } from "luxon"
import type { Zone } from "luxon"
import { UsageError } from "./errors"
import { DAY_MS, HOUR_MS, MINUTE_MS } from "./time"
import type { Window } from "./time"

export const BILLING_INTERVALS = ["day", "week", "month", "year"] as const
export const BREAKDOWN_INTERVALS = ["hour", "day", "week", "month"] as const
const MAX_BUCKETS = 10_000

export type CalendarUnit = (typeof BREAKDOWN_INTERVALS)[number]
export type Cycle = { anchor: number; interval: (typeof BILLING_INTERVALS)[number]; timeZone: string }

// A "reading" is what a zone's clocks show, as the UTC instant with the same digits. Luxon's own arithmetic in a
// zone resolves a reading by the offset that it started from, so its answer depends on the way there.
const inUtc = (instant: number): DateTime => DateTime.fromMillis(instant, { zone: "utc" })

function offsetAt(zone: Zone, instant: number): number {
  const minutes = zone.offset(instant)
  // A zone stored by a newer Node may be unknown to this one.
  if (Number.isNaN(minutes))
    throw new UsageError("not_allowed", `The time zone "${zone.name}" is unknown here.`)
  return Math.round(minutes * MINUTE_MS)
}

/** A reading that comes twice counts the first time, and one that the clocks skip moves on with them. */
function instantOf(zone: Zone, reading: number): number {
  const [before, after] = [offsetAt(zone, reading - DAY_MS), offsetAt(zone, reading + DAY_MS)]
  const holds = (offset: number): boolean => offsetAt(zone, reading - offset) === offset
  return reading - (before === after || holds(before) || !holds(after) ? before : after)
}

/** Always counted from the anchor, so that a clamp to 28 February does not stick. */
export function cycleBoundary({ anchor, interval, timeZone }: Cycle, index: number): number {
  if (index === 0) return anchor
  const zone = Info.normalizeZone(timeZone)
  const reading = inUtc(anchor + offsetAt(zone, anchor)).plus({ [interval]: index })
  return instantOf(zone, reading.toMillis())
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

/** The UTC hour, day, week (from Monday) or month that holds `instant`. */
export function calendarWindow(instant: number, unit: CalendarUnit): Window {
  const start = inUtc(instant).startOf(unit)
  return { from: start.toMillis(), to: start.plus({ [unit]: 1 }).toMillis() }
}

function edgeAfter(instant: number, unit: CalendarUnit, zone: Zone): number {
  const offset = offsetAt(zone, instant)
  const reading = calendarWindow(instant + offset, unit).to
  const shift = offsetAt(zone, reading - offset) - offset
  // An hour that the clocks repeat is a bucket of its own.
  return shift === 0 || (unit === "hour" && shift % HOUR_MS === 0)
    ? reading - offset
    : instantOf(zone, reading)
}

/** The instants that cut `window` into calendar buckets, both ends included. */
export function bucketEdges(window: Window, unit: CalendarUnit | undefined, timeZone: string): number[] {
  if (!unit) return [window.from, window.to]
  const zone = Info.normalizeZone(timeZone)
  const edges = [window.from]
  for (let edge = window.from; edge < window.to;) {
    if (edges.length > MAX_BUCKETS) {
      throw new UsageError(
        "invalid_data",
        `interval: gives more than ${MAX_BUCKETS} buckets. Use a longer one.`,
      )
    }
    edge = Math.min(edgeAfter(edge, unit, zone), window.to)
    edges.push(edge)
  }
  return edges
}
