import { z } from "zod"
import * as input from "../core/input"
import { AGGREGATIONS } from "../core/events/selection"
import { PreviewLine } from "../core/rating/rating"
import { Balance, SpendLimitState } from "./credits"
import { instant, nextCursor } from "../core/output"
import { QuotaState } from "../core/quotas/quota"
import { pageFields } from "./paging"

const MONTH = "must be a month, such as 2027-01"

export const overviewSchema = input.inputObject({
  /** A UTC calendar month. The default is the current one. */
  month: z
    .string(MONTH)
    .regex(/^(19[7-9]\d|[2-9]\d{3})-(0[1-9]|1[0-2])$/, MONTH)
    .optional(),
})
export type OverviewInput = z.input<typeof overviewSchema>

export const Figure = z.object({
  total: z.string().describe("An integer in decimal text: over all subjects it may pass 2^53."),
  eventCount: z.int(),
})
export type Figure = z.infer<typeof Figure>

export const MeterFigures = Figure.extend({ days: z.array(Figure.extend({ day: z.string() })) })
export type MeterFigures = z.infer<typeof MeterFigures>

export const MeterOverview = MeterFigures.extend({
  meter: z.string(),
  live: z
    .boolean()
    .describe("False if its figures date from `surveyedAt`: it is no sum, or not in Postgres."),
  topSubjects: z.array(Figure.extend({ subject: z.string() })),
})
export type MeterOverview = z.infer<typeof MeterOverview>

export const UnbilledUsage = z.object({
  meter: z.string(),
  reason: z.enum(["no_rate", "no_period"]),
  eventCount: z.int(),
  subjectCount: z.int(),
  subjects: z.array(z.string()).describe("Those with the most such events."),
})
export type UnbilledUsage = z.infer<typeof UnbilledUsage>

export const UsageOverview = z.object({
  from: instant,
  to: instant,
  meters: z.array(MeterOverview),
  unbilled: z.array(UnbilledUsage),
  surveyedAt: instant
    .nullable()
    .describe("When the top subjects, `unbilled` and the meters that are not live were read, or null."),
  surveying: z.boolean().describe("Newer ones are being read."),
})
export type UsageOverview = z.infer<typeof UsageOverview>

export const MAX_INCLUDED_SUBJECTS = 10_000

export const subjectSearchFields = {
  /** Any part of the id. */
  search: input.name.optional(),
  /** Subjects that match `search` whatever their id, such as the customers of that name. */
  including: z.array(input.name).max(MAX_INCLUDED_SUBJECTS).default([]),
}

/** Over HTTP only: any part of the id, or of the name, email or company of the customer with that id. */
export const customerSearchField = { q: input.name.optional() }

const listSubjectsFields = { ...subjectSearchFields, ...pageFields }
export const listSubjectsSchema = input.inputObject(listSubjectsFields)
export const listSubjectsQuery = input.inputObject({ ...listSubjectsFields, ...customerSearchField })
export type ListSubjectsInput = z.input<typeof listSubjectsSchema>

export const ListedSubject = z.object({
  subject: z.string(),
  plan: z.string().nullable(),
  meters: z.array(z.string()),
})
export type ListedSubject = z.infer<typeof ListedSubject>
export const SubjectPage = z.object({ subjects: z.array(ListedSubject), nextCursor })
export type SubjectPage = z.infer<typeof SubjectPage>

const decimals = z.int().describe("How many of a quantity's last digits to show as a fraction.")
const meterAndUnit = z.object({ meter: z.string(), unit: z.string().nullable(), decimals })

export const UsageSettings = z.object({
  plans: z.array(z.string()),
  hasDefaultTerms: z.boolean().describe("Whether a subject without a plan has prices."),
  meters: z
    .array(meterAndUnit.extend({ aggregation: z.enum(AGGREGATIONS) }))
    .describe("The declared meters. Any other is a sum."),
})
export type UsageSettings = z.infer<typeof UsageSettings>

/** What a customer may see of their own usage. */
export const CustomerUsage = z.object({
  from: instant.describe("The running period, or else the UTC calendar month."),
  to: instant,
  plan: z.string().nullable(),
  quotas: z.array(QuotaState),
  meters: z.array(meterAndUnit.extend({ days: z.array(z.object({ day: z.string(), total: z.int() })) })),
  amount: z
    .object({ currency: z.string(), total: z.int(), lines: z.array(PreviewLine) })
    .nullable()
    .describe("The running period so far, in minor units. Null without one, or without prices."),
  balance: Balance.nullable(),
  spendLimit: SpendLimitState.nullable(),
})
export type CustomerUsage = z.infer<typeof CustomerUsage>
