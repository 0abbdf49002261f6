import { adminRoute } from "../../../../../../http/admin-route"
import { adjustBillingPeriodWorkflow } from "../../../../../../workflows"

export const AUTHENTICATE = false

export const POST = adminRoute(
  {
    name: "adjustPeriod",
    summary: "Bill what has changed in a closed period; null when nothing has",
    permission: "update",
  },
  async ({ run, req }) => ({ result: await run(adjustBillingPeriodWorkflow, { periodId: req.params.id }) }),
)
