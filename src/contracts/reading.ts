import { z } from "zod"
import { BREAKDOWN_INTERVALS } from "../core/calendar"
import { SnapshotFacts } from "../core/digests/digest"
import * as input from "../core/input"
import { instant, jsonObject, nextCursor } from "../core/output"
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

/** Events that match any of these filters are left out, as those of a bill's earlier rates are from a later one. */
export const exceptFilters = z.array(input.propertyFilter).max(1_000).default([])

export const aggregateSchema = input.inputObject(selectionFields).refine(...notEmpty)
export type AggregateInput = z.input<typeof aggregateSchema>

export const UsageSnapshot = SnapshotFacts.extend({ sink: z.string(), computedAt: instant })
export type UsageSnapshot = z.infer<typeof UsageSnapshot>

export const listEventsSchema = input
  .inputObject({ ...selectionFields, idempotencyKey: input.name.optional(), ...pageFields })
  .refine(...notEmpty)
export type ListEventsInput = z.input<typeof listEventsSchema>

export const UsageEvent = z.object({
  key: z.string(),
  meter: z.string(),
  subject: z.string(),
  quantity: z.int(),
  occurredAt: instant,
  recordedAt: instant,
  source: z.string().nullable(),
  properties: jsonObject.nullable(),
  metadata: jsonObject.nullable(),
})
export type UsageEvent = z.infer<typeof UsageEvent>

export const EventPage = z.object({ events: z.array(UsageEvent), nextCursor })
export type EventPage = z.infer<typeof EventPage>

export const MAX_BREAKDOWN_ROWS = 200_000

export const breakdownSchema = input
  .inputObject({
    ...selectionFields,
    except: exceptFilters,
    interval: z.enum(BREAKDOWN_INTERVALS).optional(),
    timeZone: input.timeZone.default("UTC"),
    /** "subject", or the name of a property. "properties.subject" is a property of that name. */
    groupBy: z.union([input.propertyName, z.array(input.propertyName).max(8)]).optional(),
  })
  .refine(...notEmpty)
export type BreakdownInput = z.input<typeof breakdownSchema>

export const BreakdownRow = z.object({
  from: instant,
  to: instant,
  group: jsonObject.nullable(),
  total: z.int(),
  eventCount: z.int(),
  integral: SnapshotFacts.shape.integral,
})
export type BreakdownRow = z.infer<typeof BreakdownRow>

export const Breakdown = z.object({ rows: z.array(BreakdownRow) })
export type Breakdown = z.infer<typeof Breakdown>

export const checkRollupsSchema = input.inputObject({
  subject: input.name.optional(),
  repair: z.boolean().default(false),
})
export type CheckRollupsInput = z.input<typeof checkRollupsSchema>

export const RollupCheck = z.object({
  subjectsChecked: z.int(),
  wrongHours: z.int(),
  wrong: z
    .array(z.object({ meter: z.string(), subject: z.string(), hour: instant }))
    .describe("At most 100."),
  wrongBalances: z
    .array(z.string())
    .describe("The subjects whose stored draws on credits differ from their results."),
  repaired: z.boolean(),
})
export type RollupCheck = z.infer<typeof RollupCheck>
