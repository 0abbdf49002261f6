import { z } from "zod"
import * as input from "../core/input"
import { nextCursor } from "../core/output"
import { pageFields } from "./paging"
import { exceptFilters, UsageEvent } from "./reading"

const MAX_KEY_LENGTH = 1_000

export const searchEventsSchema = input
  .inputObject({
    subject: input.name,
    /** Any key or id that the event was sent with. It is looked for on every meter, and in all time. */
    key: z.string().trim().min(1).max(MAX_KEY_LENGTH).optional(),
    meter: input.name.optional(),
    from: input.instant.optional(),
    to: input.instant.optional(),
    properties: input.propertyFilter.nullish(),
    except: exceptFilters,
    limit: z.int().min(1).max(100).default(25),
    cursor: pageFields.cursor,
  })
  .refine(({ key, meter }) => (key === undefined) !== (meter === undefined), {
    path: ["key"],
    error: "give either a key or a meter",
  })
  .refine(
    ({ key, from, to, properties, except }) => !key || (from ?? to ?? properties ?? except[0]) === undefined,
    {
      path: ["key"],
      error: "cannot be combined with from, to, properties or except",
    },
  )
export type SearchEventsInput = z.input<typeof searchEventsSchema>

export const FoundEvent = UsageEvent.extend({
  remaining: z.int().nullable().describe("What its corrections leave of `quantity`, or null if it has none."),
})
export type FoundEvent = z.infer<typeof FoundEvent>

export const FoundEventPage = z.object({ events: z.array(FoundEvent), nextCursor })
export type FoundEventPage = z.infer<typeof FoundEventPage>
