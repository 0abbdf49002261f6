import { z } from "zod"
import * as input from "../core/input"
import { instant } from "../core/output"
import { camelCaseTerms, quotaSchema, termsSchema } from "../core/rating/terms"
import { QuotaState } from "./quotas"

const ownQuota = quotaSchema.extend({ limit: quotaSchema.shape.limit.nullable() })

export const setLimitsSchema = input.inputObject({
  subject: input.name,
  quotas: z
    .array(z.preprocess(camelCaseTerms, ownQuota) as unknown as typeof ownQuota)
    .max(1_000)
    .nullish(),
  spendLimit: termsSchema.shape.spendLimit.nullable(),
  customerSpendLimit: termsSchema.shape.spendLimit.nullable(),
})
export type SetLimitsInput = z.input<typeof setLimitsSchema>

/** A subject's own limits, which come before those of its terms. */
export const Limits = z.object({
  quotas: z.array(quotaSchema),
  spendLimit: z.int().nullable(),
  customerSpendLimit: z
    .int()
    .nullable()
    .describe("What the customer has chosen. It can only lower the limit."),
})
export type Limits = z.infer<typeof Limits>

export const SubjectLimits = Limits.extend({
  subject: z.string(),
  appliesFrom: instant.describe("Now, unless a period that release 0.1.0 opened is still running."),
})
export type SubjectLimits = z.infer<typeof SubjectLimits>

export const revokeGrantSchema = input.inputObject({
  meter: input.name,
  subject: input.name,
  idempotencyKey: input.name,
})
export type RevokeGrantInput = z.input<typeof revokeGrantSchema>

export const RevokedGrant = z.object({ alreadyRevoked: z.boolean(), quotas: z.array(QuotaState) })
export type RevokedGrant = z.infer<typeof RevokedGrant>
