import { openPeriodSchema } from "../../../../../contracts/periods"
import { adminRoute } from "../../../../../http/admin-route"
import { closeBillingPeriodWorkflow } from "../../../../../workflows"

export const AUTHENTICATE = false

export const POST = adminRoute(
  {
    name: "closePeriodByWindow",
    summary: "Close the period of a subject and a window",
    permission: "update",
    body: openPeriodSchema,
  },
  ({ run, body }) => run(closeBillingPeriodWorkflow, body),
)
