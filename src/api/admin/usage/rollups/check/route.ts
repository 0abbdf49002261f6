import { checkRollupsSchema, RollupCheck } from "../../../../../contracts/reading"
import { adminRoute } from "../../../../../http/route"
import { checkUsageRollupsWorkflow } from "../../../../../workflows"

export const AUTHENTICATE = false

export const POST = adminRoute({
  name: "checkRollups",
  summary: "Check the rollups against the log, and repair them",
  permission: "update",
  body: checkRollupsSchema,
  answer: RollupCheck,
  handle: ({ run, body }) => run(checkUsageRollupsWorkflow, body),
})
