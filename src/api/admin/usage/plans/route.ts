import { PlanList, SavedPlan, savePlanSchema } from "../../../../contracts/plans"
import { adminRoute } from "../../../../http/route"
import { saveUsagePlanWorkflow } from "../../../../workflows"

export const AUTHENTICATE = false

export const GET = adminRoute({
  name: "listPlans",
  summary: "List the plans with their versions",
  permission: "read",
  answer: PlanList,
  handle: ({ usage }) => usage.listPlans(),
})

export const POST = adminRoute({
  name: "savePlan",
  summary: "Create a plan, or give it a new version",
  permission: "update",
  body: savePlanSchema,
  answer: SavedPlan,
  handle: ({ run, body }) => run(saveUsagePlanWorkflow, body),
})
