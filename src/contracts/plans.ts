import { z } from "zod"
import * as input from "../core/input"
import { instant, nextCursor } from "../core/output"
import { EXISTING } from "../core/rating/plan-versions"
import { overridesSchema, termsSchema } from "../core/rating/terms"
import { pageFields } from "./paging"

export const savePlanSchema = input.inputObject({
  name: input.name,
  terms: overridesSchema,
  existing: z.enum(EXISTING).optional(),
})
export type SavePlanInput = z.input<typeof savePlanSchema>

export const archivePlanSchema = input.inputObject({ name: input.name })
export type ArchivePlanInput = z.input<typeof archivePlanSchema>

export const PlanVersion = z.object({
  version: z.int(),
  terms: termsSchema.partial(),
  effectiveAt: instant,
  existing: z.enum(EXISTING),
  subscribers: z.int().describe("The subscriptions whose next period opens on this version."),
})
export type PlanVersion = z.infer<typeof PlanVersion>

export const Plan = z.object({
  name: z.string(),
  source: z.enum(["options", "database"]),
  archived: z.boolean().describe("It takes no new subscribers: it was archived, or has left the options."),
  version: z.int().describe("The latest, whose terms are given here."),
  terms: termsSchema.partial(),
  subscribers: z.int(),
  versions: z.array(PlanVersion),
})
export type Plan = z.infer<typeof Plan>

export const SavedPlan = z.object({
  changed: z.boolean().describe("False if the plan was already as asked."),
  plan: Plan,
})
export type SavedPlan = z.infer<typeof SavedPlan>

export const PlanList = z.object({ plans: z.array(Plan) })
export type PlanList = z.infer<typeof PlanList>

export const listSubscribersSchema = input.inputObject({
  plan: input.name,
  version: z.int().positive().optional(),
  ...pageFields,
})
export type ListSubscribersInput = z.input<typeof listSubscribersSchema>

export const SubscriberPage = z.object({
  subscribers: z.array(z.object({ subject: z.string(), version: z.int(), hasOverrides: z.boolean() })),
  nextCursor,
})
export type SubscriberPage = z.infer<typeof SubscriberPage>
