import { archivePlanSchema, SavedPlan } from "../../../../../contracts/plans"
import { adminRoute } from "../../../../../http/route"
import { archiveUsagePlanWorkflow } from "../../../../../workflows"

export const AUTHENTICATE = false

export const POST = adminRoute({
  name: "archivePlan",
  summary: "Close a plan to new subscribers",
  permission: "update",
  body: archivePlanSchema,
  answer: SavedPlan,
  handle: ({ run, body }) => run(archiveUsagePlanWorkflow, body),
})
