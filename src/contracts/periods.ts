import { z } from "zod"
import { BILLING_INTERVALS } from "../core/calendar"
import * as input from "../core/input"
import type { PropertyFilter } from "../core/input"
import type { PeriodResult } from "../core/rating/result"
import { overridesSchema } from "../core/rating/terms"
import type { FrozenTerms, Terms } from "../core/rating/terms"
import { pageFields } from "./paging"
import type { QuotaState } from "./quotas"
import { notEmpty, windowFields } from "./reading"

export const openPeriodSchema = input
  .inputObject({ subject: input.name, startsAt: input.instant, endsAt: input.instant })
  .refine(({ startsAt, endsAt }) => startsAt < endsAt, { path: ["endsAt"], error: "must be after startsAt" })
export type OpenPeriodInput = z.input<typeof openPeriodSchema>

export const periodIdSchema = input.inputObject({ periodId: input.name })
export type ClosePeriodInput = z.input<typeof periodIdSchema> | OpenPeriodInput
export type ClosedPeriod = { alreadyClosed: boolean; result: PeriodResult }

export type Period = {
  id: string
  subject: string
  startsAt: string
  endsAt: string
  closedAt: string | null
  /** `endsAt` plus `closeDelayMs`. */
  closableAt: string
  /** Null for a period opened by hand, which the billing job never closes. */
  plan: string | null
  currency: string | null
  /** What its results add up to, or null while it is open or a result's total cannot be read. */
  total: number | null
  /** It got events that none of its results covers yet. */
  hasLateUsage: boolean
  /** Its subject was erased, so its results can no longer be checked. */
  erased: boolean
}

export type PeriodDetails = Period & { terms: FrozenTerms | null; results: ListedResult[] }

export const listPeriodsSchema = input.inputObject({
  subject: input.name.optional(),
  status: z.enum(["open", "closed"]).optional(),
  /** False lists the periods with a result that is not marked as invoiced. */
  invoiced: z.boolean().optional(),
  ...pageFields,
})
export type ListPeriodsInput = z.input<typeof listPeriodsSchema>
export type PeriodPage = { periods: Period[]; nextCursor: string | null }

export type PeriodPreview = Omit<PeriodResult, "id" | "revision" | "digest" | "closedAt"> & {
  computedAt: string
}

export type LineFigures = { quantity: number; eventCount: number; amount: number; usageDigest: string }

export type LineVerification = {
  meter: string
  rate: number | null
  where: PropertyFilter | null
  matches: boolean
  /** The line in the closing result, and in the log now. Null where it has no events there. */
  stored: LineFigures | null
  recomputed: LineFigures | null
  /** "late": events arrived after the close. "altered": rows that a result covered have changed. */
  hours: { hour: string; cause: "late" | "altered" }[]
}

export type PeriodVerification = {
  periodId: string
  /** The closing result is what the log comes to now. */
  matches: boolean
  /** Every result still follows from the rows that it covered, and from its own digest. */
  intact: boolean
  /** Intact, and the results cover every event in the period. */
  settled: boolean
  /** This and the next three are NaN (null in JSON) where an edit has left nothing to compute them from. */
  storedTotal: number
  recomputedTotal: number
  totalDelta: number
  /** What no result has billed yet. */
  outstanding: number
  lines: LineVerification[]
  /** Why it is not intact, in sentences. */
  problems: string[]
}

export const listResultsSchema = input.inputObject({
  subject: input.name.optional(),
  periodId: input.name.optional(),
  invoiced: z.boolean().optional(),
  ...pageFields,
})
export type ListResultsInput = z.input<typeof listResultsSchema>

/** `invoicedAt` and `invoiceId` are kept beside the result, outside its digest. */
export type ListedResult = PeriodResult & { invoicedAt: string | null; invoiceId: string | null }
export type ResultPage = { results: ListedResult[]; nextCursor: string | null }

export const markInvoicedSchema = input.inputObject({ resultId: input.name, invoiceId: input.name.nullish() })
export type MarkInvoicedInput = z.input<typeof markInvoicedSchema>
export type InvoiceMark = { alreadyInvoiced: boolean; result: ListedResult }

const effective = z.enum(["period_end", "now"]).default("period_end")

export const subscribeSchema = input.inputObject({
  subject: input.name,
  plan: input.name,
  anchor: input.optionalInstant,
  interval: z.enum(BILLING_INTERVALS).optional(),
  timeZone: input.timeZone.optional(),
  overrides: overridesSchema.nullish(),
  effective,
})
export type SubscribeInput = z.input<typeof subscribeSchema>

export const cancelSubscriptionSchema = input.inputObject({ subject: input.name, effective })
export type CancelSubscriptionInput = z.input<typeof cancelSubscriptionSchema>

export type PlanChoice = {
  plan: string
  overrides: Partial<Terms> | null
  anchor: string
  interval: (typeof BILLING_INTERVALS)[number]
  timeZone: string
}

export type Subscription = PlanChoice & {
  subject: string
  /** A change that applies when the running period ends, or a subscription that has not begun. */
  pending: (PlanChoice & { startsAt: string }) | null
  /** Set once it is cancelled. */
  endsAt: string | null
}

export type SubjectOverview = {
  subject: string
  subscription: Subscription | null
  period: Period | null
  preview: PeriodPreview | null
  quotas: QuotaState[]
}

export const listUncoveredUsageSchema = input
  .inputObject({ subject: input.name.optional(), ...windowFields, ...pageFields })
  .refine(...notEmpty)
export type ListUncoveredUsageInput = z.input<typeof listUncoveredUsageSchema>

/** Usage in a stretch of time that no period of its subject covers. */
export type UncoveredUsage = {
  subject: string
  meter: string
  from: string
  to: string
  total: number
  eventCount: number
}

/** `limit` counts the subjects looked at, so a page may be empty and still have a `nextCursor`. */
export type UncoveredUsagePage = { usage: UncoveredUsage[]; nextCursor: string | null }

export type BillingRun = {
  opened: number
  closed: number
  adjusted: number
  failed: { periodId: string; message: string }[]
}

export type ErasedSubject = { subject: string; erasedAt: string; results: PeriodResult[] }
