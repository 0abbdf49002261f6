import { z } from "zod"
import * as input from "../core/input"
import type { Aggregation } from "../core/events/selection"
import { pageFields } from "./paging"
import type { QuotaState } from "./quotas"

const MONTH = "must be a month, such as 2027-01"

export const overviewSchema = input.inputObject({
  /** A UTC calendar month. The default is the current one. */
  month: z
    .string(MONTH)
    .regex(/^(19[7-9]\d|[2-9]\d{3})-(0[1-9]|1[0-2])$/, MONTH)
    .optional(),
})
export type OverviewInput = z.input<typeof overviewSchema>

/** `total` is an integer in decimal text: over all subjects it may pass 2^53. */
export type Figure = { total: string; eventCount: number }
export type MeterFigures = Figure & { days: (Figure & { day: string })[] }

export type MeterOverview = MeterFigures & {
  meter: string
  /** False when its figures are those of `surveyedAt`, as for a meter that is not a sum or not in Postgres. */
  live: boolean
  topSubjects: (Figure & { subject: string })[]
}

export type UnbilledUsage = {
  meter: string
  reason: "no_rate" | "no_period"
  eventCount: number
  subjectCount: number
  /** Those with the most such events. */
  subjects: string[]
}

export type UsageOverview = {
  from: string
  to: string
  meters: MeterOverview[]
  unbilled: UnbilledUsage[]
  /** When the top subjects, `unbilled` and the meters that are not live were read. Null until they first are. */
  surveyedAt: string | null
  /** Newer ones are being read. */
  surveying: boolean
}

export const listSubjectsSchema = input.inputObject({
  /** Any part of the id. */
  search: input.name.optional(),
  ...pageFields,
})
export type ListSubjectsInput = z.input<typeof listSubjectsSchema>
export type ListedSubject = { subject: string; plan: string | null; meters: string[] }
export type SubjectPage = { subjects: ListedSubject[]; nextCursor: string | null }

export type UsageSettings = {
  plans: string[]
  /** Whether a subject without a plan has prices. */
  hasDefaultTerms: boolean
  /** The declared meters. Any other is a sum. */
  meters: { meter: string; aggregation: Aggregation["aggregation"]; unit: string | null }[]
}

/** What a customer may see of their own usage. */
export type CustomerUsage = {
  /** The running period, or else the UTC calendar month. */
  from: string
  to: string
  plan: string | null
  quotas: QuotaState[]
  meters: { meter: string; unit: string | null; days: { day: string; total: number }[] }[]
  /** The running period so far, in minor units. Null without one, or without prices. */
  amount: { currency: string; total: number } | null
}
