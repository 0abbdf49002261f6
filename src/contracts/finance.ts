import { z } from "zod"
import * as input from "../core/input"
import { instant } from "../core/output"
import { LINE_TYPES } from "../core/rating/rating"
import { overviewSchema } from "./overview"

export const revenueSchema = overviewSchema
export type RevenueInput = z.input<typeof revenueSchema>

export const RevenueRow = z.object({
  currency: z.string(),
  plan: z.string().nullable().describe("Null for periods that were opened by hand."),
  type: z.enum(LINE_TYPES),
  meter: z.string().nullable(),
  quantity: z.string().nullable().describe("As decimal text, since it may exceed 2^53."),
  amount: z.int(),
})
export type RevenueRow = z.infer<typeof RevenueRow>

/** `outstanding` is that of the month before, plus `granted`, less the other three. */
export const CreditMovements = z.object({
  currency: z.string(),
  granted: z.int(),
  drawn: z.int().describe("By the results of the periods that began in the month."),
  expired: z.int(),
  voided: z.int(),
  outstanding: z.int().describe("At the end of the month."),
})
export type CreditMovements = z.infer<typeof CreditMovements>

/** What the results that were written in a UTC month have billed. */
export const Revenue = z.object({
  from: instant,
  to: instant,
  totals: z.array(z.object({ currency: z.string(), amount: z.int() })),
  rows: z.array(RevenueRow),
  credits: z.array(CreditMovements),
})
export type Revenue = z.infer<typeof Revenue>

export const costQuerySchema = input.inputObject({ property: input.propertyName })
export const costBySchema = input.inputObject({ periodId: input.name, property: input.propertyName })
export type CostByInput = z.input<typeof costBySchema>

export const CostBreakdown = z.object({
  periodId: z.string(),
  currency: z.string(),
  groups: z.array(
    z.object({ value: z.unknown().describe("Null for events without the property."), amount: z.int() }),
  ),
  shared: z.int().describe("What belongs to no group: all lines but those of sums."),
  total: z.int(),
})
export type CostBreakdown = z.infer<typeof CostBreakdown>
