import { listPeriodsSchema, openPeriodSchema } from "../../../../contracts/periods"
import { adminRoute } from "../../../../http/admin-route"
import { openBillingPeriodWorkflow } from "../../../../workflows"

export const AUTHENTICATE = false

export const GET = adminRoute(
  { name: "listPeriods", summary: "List periods", permission: "read", query: listPeriodsSchema },
  ({ usage, query }) => usage.listPeriods(query),
)

export const POST = adminRoute(
  { name: "openPeriod", summary: "Open a period", permission: "update", body: openPeriodSchema },
  ({ run, body }) => run(openBillingPeriodWorkflow, body),
)
