import { z } from "zod"
import type { PropertyFilter } from "../input"
import type { JsonObject } from "../json"
import type { LevelEvent } from "../levels/level"
import { ALL_TIME } from "../time"
import type { Window } from "../time"

export const AGGREGATIONS = ["sum", "max", "latest", "unique", "time_weighted"] as const

/** How a meter's events become one total. `property` is set for `unique` only. */
export const Aggregation = z.object({
  aggregation: z.enum(AGGREGATIONS),
  property: z.string().optional(),
  carry: z.literal(true).optional().describe("Each event sets a level that holds until the next one."),
})
export type Aggregation = z.infer<typeof Aggregation>

export const SUM: Aggregation = { aggregation: "sum" }

/** A set of events in the log, and how to total them. */
export type Selection = Window &
  Aggregation & {
    meter: string
    /** Null means all subjects. */
    subject: string | null
    match: PropertyFilter | null
    /** Events that match any of these are left out. */
    except: PropertyFilter[]
  }

export function allOf(meter: string, subject: string): Selection {
  return { ...ALL_TIME, ...SUM, meter, subject, match: null, except: [] }
}

/** What a selection comes to. `root` is the hex SHA-256 at the top of its hash tree. */
export type Measure = {
  total: bigint
  eventCount: number
  firstOccurredAt: number | null
  lastOccurredAt: number | null
  root: string
  /** On a meter that carries: the last event before the window, for each subject that has one. */
  openings?: LevelEvent[]
  /** On a time-weighted meter, whose `total` is the mean level: the level over time, in unit-milliseconds. */
  integral?: bigint
}

export function matches(properties: JsonObject | null, filter: PropertyFilter): boolean {
  return Object.keys(filter).every(
    (key) => properties !== null && Object.hasOwn(properties, key) && properties[key] === filter[key],
  )
}

/** An empty filter matches everything, and has one spelling in a digest. */
export function filterOrNull(filter: PropertyFilter | null | undefined): PropertyFilter | null {
  return filter && Object.keys(filter).length > 0 ? filter : null
}
