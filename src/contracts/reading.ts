import { z } from "zod"
import { BREAKDOWN_INTERVALS } from "../core/calendar"
import type { SnapshotFacts } from "../core/digests/digest"
import * as input from "../core/input"
import type { JsonObject } from "../core/json"
import type { Window } from "../core/time"
import { pageFields } from "./paging"

export const windowFields = { from: input.instant, to: input.instant }

export const notEmpty = [
  ({ from, to }: Window): boolean => from < to,
  { path: ["to"], error: "must be after from: a window is [from, to)" },
] satisfies [unknown, object]

const selectionFields = {
  meter: input.name,
  // Null is refused like a blank: an id that failed to load must not read every customer's usage.
  subject: input.name.optional(),
  ...windowFields,
  properties: input.propertyFilter.nullish(),
}

export const aggregateSchema = input.inputObject(selectionFields).refine(...notEmpty)
export type AggregateInput = z.input<typeof aggregateSchema>
export type UsageSnapshot = SnapshotFacts & { sink: string; computedAt: string }

export const listEventsSchema = input
  .inputObject({ ...selectionFields, idempotencyKey: input.name.optional(), ...pageFields })
  .refine(...notEmpty)
export type ListEventsInput = z.input<typeof listEventsSchema>

export type UsageEvent = {
  key: string
  meter: string
  subject: string
  quantity: number
  occurredAt: string
  recordedAt: string
  source: string | null
  properties: JsonObject | null
  metadata: JsonObject | null
}
export type EventPage = { events: UsageEvent[]; nextCursor: string | null }

export const MAX_BREAKDOWN_ROWS = 200_000

export const breakdownSchema = input
  .inputObject({
    ...selectionFields,
    interval: z.enum(BREAKDOWN_INTERVALS).optional(),
    timeZone: input.timeZone.default("UTC"),
    /** "subject", or the name of a property. "properties.subject" is a property of that name. */
    groupBy: z.union([input.propertyName, z.array(input.propertyName).max(8)]).optional(),
  })
  .refine(...notEmpty)
export type BreakdownInput = z.input<typeof breakdownSchema>
export type BreakdownRow = {
  from: string
  to: string
  group: JsonObject | null
  total: number
  eventCount: number
}
export type Breakdown = { rows: BreakdownRow[] }

export const checkRollupsSchema = input.inputObject({
  subject: input.name.optional(),
  repair: z.boolean().default(false),
})
export type CheckRollupsInput = z.input<typeof checkRollupsSchema>
export type RollupCheck = {
  subjectsChecked: number
  wrongHours: number
  /** The first hundred. */
  wrong: { meter: string; subject: string; hour: string }[]
  repaired: boolean
}
