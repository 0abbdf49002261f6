import { BillingRun } from "../../../../../contracts/periods"
import { adminRoute } from "../../../../../http/route"
import { runUsageBillingWorkflow } from "../../../../../workflows"

export const AUTHENTICATE = false

export const POST = adminRoute({
  name: "runBilling",
  summary: "Open, close and adjust the periods that are due",
  permission: "update",
  answer: BillingRun,
  handle: ({ run }) => run(runUsageBillingWorkflow, undefined),
})
