import { ClosedPeriod, openPeriodSchema } from "../../../../../contracts/periods"
import { adminRoute } from "../../../../../http/route"
import { closeBillingPeriodWorkflow } from "../../../../../workflows"

export const AUTHENTICATE = false

export const POST = adminRoute({
  name: "closePeriodByWindow",
  summary: "Close the period of a subject and a window",
  permission: "update",
  body: openPeriodSchema,
  answer: ClosedPeriod,
  handle: ({ run, body }) => run(closeBillingPeriodWorkflow, body),
})
