import { checkRollupsSchema } from "../../../../../contracts/reading"
import { adminRoute } from "../../../../../http/admin-route"
import { checkUsageRollupsWorkflow } from "../../../../../workflows"

export const AUTHENTICATE = false

export const POST = adminRoute(
  {
    name: "checkRollups",
    summary: "Check the rollups against the log, and repair them",
    permission: "update",
    body: checkRollupsSchema,
  },
  ({ run, body }) => run(checkUsageRollupsWorkflow, body),
)
