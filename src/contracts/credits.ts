import { z } from "zod"
import * as input from "../core/input"
import { instant } from "../core/output"
import { termsSchema } from "../core/rating/terms"

export { SpendLimitState } from "../core/credits/purse"

const amount = z
  .int("must be a whole number of minor units, such as cents")
  .positive("must be more than zero")
  .max(10 ** 13, "must be 10,000,000,000,000 at most")

export const grantCreditSchema = input.inputObject({
  subject: input.name,
  amount,
  currency: termsSchema.shape.currency,
  idempotencyKey: input.name,
  effectiveAt: input.optionalInstant,
  expiresAt: input.optionalInstant,
  paid: z.boolean().default(false),
})
export type GrantCreditInput = z.input<typeof grantCreditSchema>

export const voidCreditSchema = input.inputObject({
  creditId: input.name,
  amount: amount.optional(),
  idempotencyKey: input.name.nullish(),
})
export type VoidCreditInput = z.input<typeof voidCreditSchema>

export const getBalanceSchema = input.inputObject({ subject: input.name })
export type GetBalanceInput = z.input<typeof getBalanceSchema>

/** `drawn`, `expired`, `voided` and `remaining` add up to `amount`. */
export const Credit = z.object({
  id: z.string(),
  source: z.enum(["granted", "included"]),
  status: z
    .enum(["active", "scheduled", "used", "expired", "voided", "other_currency"])
    .describe("One in another currency than the subject's plan is never drawn."),
  currency: z.string(),
  paid: z.boolean(),
  amount: z.int(),
  drawn: z.int().describe("By results, and provisionally by the usage that is not billed yet."),
  expired: z.int(),
  voided: z.int(),
  remaining: z.int(),
  grantedAt: instant,
  effectiveAt: instant,
  expiresAt: instant.nullable(),
})
export type Credit = z.infer<typeof Credit>

export const GrantedCredit = Credit.extend({
  duplicate: z.boolean(),
  appliesFrom: instant.describe("`effectiveAt`, unless a period that release 0.1.0 opened is running then."),
})
export type GrantedCredit = z.infer<typeof GrantedCredit>

export const VoidedCredit = z.object({
  taken: z.int().describe("What this void took back."),
  duplicate: z.boolean(),
  credit: Credit,
})
export type VoidedCredit = z.infer<typeof VoidedCredit>

export const Balance = z.object({
  currency: z.string().nullable().describe("Of the running period, or else of the newest credit."),
  available: z.int().describe("After `reserved`. It is negative while a prepaid subject is overdrawn."),
  reserved: z.int().describe("What open reservations hold."),
  credits: z.array(Credit).describe("The oldest first."),
})
export type Balance = z.infer<typeof Balance>

export type CreditLow = { subject: string; currency: string; available: number; creditId: string }

export type SpendThresholdReached = {
  subject: string
  currency: string
  threshold: number
  limit: number
  spent: number
  from: string
  resetsAt: string
}
