import { ClosedPeriod } from "../../../../../../contracts/periods"
import { adminRoute } from "../../../../../../http/route"
import { closeBillingPeriodWorkflow } from "../../../../../../workflows"

export const AUTHENTICATE = false

export const POST = adminRoute({
  name: "closePeriod",
  summary: "Close a period",
  permission: "update",
  answer: ClosedPeriod,
  handle: ({ run, req }) => run(closeBillingPeriodWorkflow, { periodId: req.params.id }),
})
