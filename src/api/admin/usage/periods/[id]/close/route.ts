import { adminRoute } from "../../../../../../http/admin-route"
import { closeBillingPeriodWorkflow } from "../../../../../../workflows"

export const AUTHENTICATE = false

export const POST = adminRoute(
  { name: "closePeriod", summary: "Close a period", permission: "update" },
  ({ run, req }) => run(closeBillingPeriodWorkflow, { periodId: req.params.id }),
)
