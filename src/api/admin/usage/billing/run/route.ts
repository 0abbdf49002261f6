import { adminRoute } from "../../../../../http/admin-route"
import { runUsageBillingWorkflow } from "../../../../../workflows"

export const AUTHENTICATE = false

export const POST = adminRoute(
  { name: "runBilling", summary: "Open, close and adjust the periods that are due", permission: "update" },
  ({ run }) => run(runUsageBillingWorkflow, undefined),
)
