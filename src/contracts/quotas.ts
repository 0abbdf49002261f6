import { z } from "zod"
import { eventFields } from "../core/events/event"
import type { ParsedEvent, UsageEventInput } from "../core/events/event"
import * as input from "../core/input"
import { instant } from "../core/output"
import { QuotaDecision, QuotaState } from "../core/quotas/quota"
import { QUOTA_WINDOWS } from "../core/rating/terms"
import { DAY_MS, MINUTE_MS } from "../core/time"
import { RecordResult } from "./recording"

export { QuotaDecision, QuotaState, RefusalReason } from "../core/quotas/quota"

const { meter, subject, idempotencyKey, source, properties, metadata } = eventFields
const quantity = input.positiveQuantity

export const consumeSchema = z.compile(
  input.inputObject({ meter, subject, quantity, idempotencyKey, source, properties, metadata }),
)
export type ConsumeInput = z.input<typeof consumeSchema>

export const parseConsume = (value: unknown): ParsedEvent => input.parse(consumeSchema, value)

export const checkQuotaSchema = input.inputObject({
  meter,
  subject,
  quantity: input.quantity.nonnegative("must not be negative").default(1),
})
export type CheckQuotaInput = z.input<typeof checkQuotaSchema>

export const reserveSchema = input.inputObject({
  meter,
  subject,
  quantity,
  ttlMs: z
    .int()
    .positive()
    .max(7 * DAY_MS)
    .default(5 * MINUTE_MS),
  idempotencyKey,
})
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
