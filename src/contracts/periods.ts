import { z } from "zod"
import { BILLING_INTERVALS } from "../core/calendar"
import * as input from "../core/input"
import { instant, nextCursor } from "../core/output"
import { QuotaState } from "../core/quotas/quota"
import { PreviewLine } from "../core/rating/rating"
import { PeriodResult } from "../core/rating/result"
import { FrozenTerms, overridesSchema, termsSchema } from "../core/rating/terms"
import { customerSearchField, subjectSearchFields } from "./overview"
import { Balance, SpendLimitState } from "./credits"
import { Limits } from "./limits"
import { UsageOrder } from "./orders"
import { pageFields } from "./paging"
import { notEmpty, windowFields } from "./reading"

export const openPeriodSchema = input
  .inputObject({ subject: input.name, startsAt: input.instant, endsAt: input.instant })
  .refine(({ startsAt, endsAt }) => startsAt < endsAt, { path: ["endsAt"], error: "must be after startsAt" })
export type OpenPeriodInput = z.input<typeof openPeriodSchema>

export const periodIdSchema = input.inputObject({ periodId: input.name })
export type ClosePeriodInput = z.input<typeof periodIdSchema> | OpenPeriodInput

export const ClosedPeriod = z.object({ alreadyClosed: z.boolean(), result: PeriodResult })
export type ClosedPeriod = z.infer<typeof ClosedPeriod>

export const ResultOrNull = z.object({ result: PeriodResult.nullable() })

/** `invoicedAt`, `invoiceId` and `order` are kept beside the result, outside its digest. */
export const ListedResult = PeriodResult.and(
  z.object({
    invoicedAt: instant.nullable(),
    invoiceId: z.string().nullable(),
    order: UsageOrder.optional().describe("Only where the option `orders` took it."),
  }),
)
export type ListedResult = z.infer<typeof ListedResult>

export const Period = z.object({
  id: z.string(),
  subject: z.string(),
  startsAt: instant,
  endsAt: instant,
  closedAt: instant.nullable(),
  closableAt: instant.describe("`endsAt` plus `closeDelayMs`."),
  plan: z.string().nullable().describe("Null for a period opened by hand, which the job never closes."),
  currency: z.string().nullable(),
  total: z.int().nullable().describe("The sum of its results. Null while open, or if one is unreadable."),
  hasLateUsage: z.boolean().describe("It got events that none of its results covers yet."),
  erased: z.boolean().describe("Its subject was erased, so its results can no longer be checked."),
})
export type Period = z.infer<typeof Period>

export const PeriodDetails = Period.extend({ terms: FrozenTerms.nullable(), results: z.array(ListedResult) })
export type PeriodDetails = z.infer<typeof PeriodDetails>

const listPeriodsFields = {
  subject: input.name.optional(),
  ...subjectSearchFields,
  /** "due" is open and ready to close. "late" is closed, with usage that no result covers yet. */
  status: z.enum(["open", "due", "closed", "late"]).optional(),
  /** False lists the periods with a result that is not marked as invoiced. */
  invoiced: z.boolean().optional(),
  ...pageFields,
}
export const listPeriodsSchema = input.inputObject(listPeriodsFields)
export const listPeriodsQuery = input.inputObject({ ...listPeriodsFields, ...customerSearchField })
export type ListPeriodsInput = z.input<typeof listPeriodsSchema>

export const ListedPeriod = Period.extend({
  invoiced: z
    .enum(["none", "some", "all"])
    .nullable()
    .describe("How many of its results are marked. Null without any."),
  uninvoicedTotal: z
    .int()
    .nullable()
    .describe("The sum of its results that are not marked. Null without any, or if one is unreadable."),
})
export type ListedPeriod = z.infer<typeof ListedPeriod>

export const PeriodPage = z.object({ periods: z.array(ListedPeriod), nextCursor })
export type PeriodPage = z.infer<typeof PeriodPage>

export const PeriodPreview = PeriodResult.omit({
  id: true,
  revision: true,
  digest: true,
  closedAt: true,
}).extend({ lines: z.array(PreviewLine), computedAt: instant })
export type PeriodPreview = z.infer<typeof PeriodPreview>

export const LineFigures = z.object({
  quantity: z.int(),
  eventCount: z.int(),
  amount: z.int(),
  usageDigest: z.string(),
})
export type LineFigures = z.infer<typeof LineFigures>

export const LineVerification = z.object({
  meter: z.string(),
  rate: z.int().nullable(),
  where: input.propertyFilter.nullable(),
  matches: z.boolean(),
  stored: LineFigures.nullable().describe("The line in the closing result. Null if it has no events there."),
  recomputed: LineFigures.nullable().describe("The line in the log now. Null if it has no events there."),
  hours: z
    .array(z.object({ hour: instant, cause: z.enum(["late", "altered"]) }))
    .describe('"late": events arrived after the close. "altered": rows that a result covered have changed.'),
})
export type LineVerification = z.infer<typeof LineVerification>

/** NaN, which is null in JSON, where an edit has left nothing to compute it from. */
const amountOrNaN = z.number().meta({ type: ["integer", "null"] })

export const PeriodVerification = z.object({
  periodId: z.string(),
  matches: z.boolean().describe("The closing result is what the log comes to now."),
  intact: z.boolean().describe("Every result follows from the rows that it covered, and from its digest."),
  settled: z.boolean().describe("Intact, and the results cover every event in the period."),
  storedTotal: amountOrNaN,
  recomputedTotal: amountOrNaN,
  totalDelta: amountOrNaN,
  outstanding: amountOrNaN.describe("What no result has billed yet."),
  lines: z.array(LineVerification),
  problems: z.array(z.string()).describe("Why it is not intact, in sentences."),
})
export type PeriodVerification = z.infer<typeof PeriodVerification>

export const listResultsSchema = input.inputObject({
  subject: input.name.optional(),
  periodId: input.name.optional(),
  invoiceId: input.name.optional(),
  invoiced: z.boolean().optional(),
  /** These two go by `closedAt`. */
  from: input.instant.optional(),
  to: input.instant.optional(),
  newestFirst: z.boolean().optional(),
  ...pageFields,
})
export type ListResultsInput = z.input<typeof listResultsSchema>

export const ResultPage = z.object({ results: z.array(ListedResult), nextCursor })
export type ResultPage = z.infer<typeof ResultPage>

export const markInvoicedSchema = input.inputObject({ resultId: input.name, invoiceId: input.name.nullish() })
export type MarkInvoicedInput = z.input<typeof markInvoicedSchema>

export const InvoiceMark = z.object({ alreadyInvoiced: z.boolean(), result: ListedResult })
export type InvoiceMark = z.infer<typeof InvoiceMark>

const effective = z.enum(["period_end", "now"]).default("period_end")

export const changeFields = {
  subject: input.name,
  effective,
  prorate: z
    .boolean()
    .optional()
    .describe(
      "Whether the period that ends now is charged only until now. By default it is, unless this is a downgrade or a cancellation.",
    ),
}

export const planFields = {
  plan: input.name,
  anchor: input.optionalInstant,
  startsAt: input.optionalInstant,
  interval: z.enum(BILLING_INTERVALS).optional(),
  timeZone: input.timeZone.optional(),
  overrides: overridesSchema.nullish(),
}

const cutsShort = (change: { effective: string; prorate?: boolean }): boolean =>
  change.prorate === undefined || change.effective === "now"
const NOTHING_TO_PRORATE = { path: ["prorate"], error: 'needs effective: "now", or no period is cut short' }

export const subscribeSchema = input
  .inputObject({ ...changeFields, ...planFields })
  .refine(cutsShort, NOTHING_TO_PRORATE)
export type SubscribeInput = z.input<typeof subscribeSchema>

export const cancelSubscriptionSchema = input.inputObject(changeFields).refine(cutsShort, NOTHING_TO_PRORATE)
export type CancelSubscriptionInput = z.input<typeof cancelSubscriptionSchema>

export const PlanAssignment = z.object({
  plan: z.string(),
  overrides: termsSchema.partial().nullable(),
  anchor: instant,
  interval: z.enum(BILLING_INTERVALS),
  timeZone: z.string(),
  joinedVersion: z
    .int()
    .optional()
    .describe("The plan's latest version when the subject joined it, unless that was 1."),
})
export type PlanAssignment = z.infer<typeof PlanAssignment>

export const Subscription = PlanAssignment.extend({
  subject: z.string(),
  pending: PlanAssignment.extend({ startsAt: instant })
    .nullable()
    .describe("A change that applies when the running period ends, or a subscription that has not begun."),
  trialEndsAt: instant.nullable().describe("Set while a trial runs, or is still to begin."),
  endsAt: instant.nullable().describe("Set once it is cancelled."),
})
export type Subscription = z.infer<typeof Subscription>

export const SubscriptionOrNull = z.object({ subscription: Subscription.nullable() })

export const SubjectOverview = z.object({
  subject: z.string(),
  subscription: Subscription.nullable(),
  period: Period.nullable(),
  preview: PeriodPreview.nullable(),
  quotas: z.array(QuotaState),
  limits: Limits.nullable().describe("What `setLimits` has set, if anything."),
  balance: Balance.nullable().describe("Null unless the subject has had a credit, or its plan is prepaid."),
  spendLimit: SpendLimitState.nullable(),
})
export type SubjectOverview = z.infer<typeof SubjectOverview>

export const listUncoveredUsageSchema = input
  .inputObject({ subject: input.name.optional(), ...windowFields, ...pageFields })
  .refine(...notEmpty)
export type ListUncoveredUsageInput = z.input<typeof listUncoveredUsageSchema>

/** Usage in a stretch of time that no period of its subject covers. */
export const UncoveredUsage = z.object({
  subject: z.string(),
  meter: z.string(),
  from: instant,
  to: instant,
  total: z.int(),
  eventCount: z.int(),
})
export type UncoveredUsage = z.infer<typeof UncoveredUsage>

/** `limit` counts the subjects looked at, so a page may be empty and still have a `nextCursor`. */
export const UncoveredUsagePage = z.object({ usage: z.array(UncoveredUsage), nextCursor })
export type UncoveredUsagePage = z.infer<typeof UncoveredUsagePage>

export const BillingRun = z.object({
  opened: z.int(),
  closed: z.int(),
  adjusted: z.int(),
  failed: z.array(z.object({ periodId: z.string(), message: z.string() })),
})
export type BillingRun = z.infer<typeof BillingRun>

export const ErasedSubject = z.object({
  subject: z.string(),
  erasedAt: instant,
  results: z.array(PeriodResult),
})
export type ErasedSubject = z.infer<typeof ErasedSubject>
