import { z } from "zod"
import { eventFields } from "../core/events/event"
import type { UsageEventInput } from "../core/events/event"
import { UsageError } from "../core/errors"
import * as input from "../core/input"
import { isPlainObject } from "../core/json"
import { instant } from "../core/output"
import { QuotaDecision, QuotaState } from "../core/quotas/quota"
import { QUOTA_WINDOWS } from "../core/rating/terms"
import { DAY_MS, MINUTE_MS } from "../core/time"
import { RecordResult } from "./recording"

export { QuotaDecision, QuotaState, RefusalReason } from "../core/quotas/quota"

const { meter, subject, idempotencyKey, source, properties, metadata } = eventFields
const quantity = input.positiveQuantity

const MOST_EVENTS = 100
const count = input.quantity.nonnegative("must not be negative")

/**
 * A decision names its one event's fields itself, or has `events` in their place. `schema` describes both forms, and
 * `parse` gives the second.
 */
function decisionInput<
  Call extends z.ZodRawShape,
  Event extends z.ZodRawShape & { quantity: z.ZodType<number> },
>(call: Call, event: Event) {
  const events = z
    .array(input.inputObject({ ...event, quantity: count }), "must be an array")
    .min(1, "must hold an event")
    .max(MOST_EVENTS, `must hold ${MOST_EVENTS} events at most`)
  const single = z.compile(input.inputObject({ ...event, ...call }))
  const several = z.compile(input.inputObject({ ...call, events }))
  type Parsed = z.output<z.ZodObject<Call>> & { events: z.output<z.ZodObject<Event>>[]; isSingle: boolean }
  return {
    schema: input.inputObject({ ...z.object(event).partial().shape, ...call, events: events.optional() }),
    parse(value: unknown): Parsed {
      if (!isPlainObject(value) || value.events === undefined) {
        const one = input.parse(single, value) as object
        return { ...one, events: [one], isSingle: true } as Parsed
      }
      const misplaced = Object.keys(event).find((field) => value[field] !== undefined)
      if (misplaced) throw new UsageError("invalid_data", `${misplaced}: belongs in each of the events`)
      return Object.assign(input.parse(several, value) as Parsed, { isSingle: false })
    },
  }
}

export const { schema: consumeSchema, parse: parseConsume } = decisionInput(
  { subject, idempotencyKey },
  { meter, quantity, source, properties, metadata },
)
export type ConsumeInput = z.input<typeof consumeSchema>

export const { schema: checkQuotaSchema, parse: parseCheckQuota } = decisionInput(
  { subject },
  { meter, quantity: count.default(1), properties },
)
export type CheckQuotaInput = z.input<typeof checkQuotaSchema>

const ttlMs = z
  .int()
  .positive()
  .max(7 * DAY_MS)
  .default(5 * MINUTE_MS)

export const { schema: reserveSchema, parse: parseReserve } = decisionInput(
  { subject, ttlMs, idempotencyKey },
  { meter, quantity, properties },
)
export type ReserveInput = z.input<typeof reserveSchema>

export const settleSchema = input.inputObject({
  reservationId: input.name,
  // Each is validated as `record` validates it.
  events: z.array(
    z.custom<UsageEventInput>().meta({ type: "object" }),
    "must be an array, empty if nothing was used",
  ),
})
export type SettleInput = z.input<typeof settleSchema>

export const Settlement = RecordResult.extend({ alreadySettled: z.boolean(), degraded: z.boolean() })
export type Settlement = z.infer<typeof Settlement>

export const grantSchema = input.inputObject({
  meter,
  subject,
  quantity,
  per: z.enum(QUOTA_WINDOWS).optional(),
  idempotencyKey: input.name,
})
export type GrantInput = z.input<typeof grantSchema>

export const Grant = z.object({ duplicate: z.boolean(), quotas: z.array(QuotaState) })
export type Grant = z.infer<typeof Grant>

export const Reservation = QuotaDecision.extend({
  reservationId: z.string().nullable(),
  expiresAt: instant.nullable(),
})
export type Reservation = z.infer<typeof Reservation>

export type ThresholdReached = Pick<QuotaState, "meter" | "per" | "from" | "resetsAt" | "limit" | "used"> & {
  subject: string
  threshold: number
}
