import { ResultOrNull } from "../../../../../../contracts/periods"
import { adminRoute } from "../../../../../../http/route"
import { adjustBillingPeriodWorkflow } from "../../../../../../workflows"

export const AUTHENTICATE = false

export const POST = adminRoute({
  name: "adjustPeriod",
  summary: "Bill what has changed in a closed period; null when nothing has",
  permission: "update",
  answer: ResultOrNull,
  handle: async ({ run, req }) => ({
    result: await run(adjustBillingPeriodWorkflow, { periodId: req.params.id }),
  }),
})
