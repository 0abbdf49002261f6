import { listPeriodsSchema, openPeriodSchema, Period, PeriodPage } from "../../../../contracts/periods"
import { adminRoute } from "../../../../http/route"
import { openBillingPeriodWorkflow } from "../../../../workflows"

export const AUTHENTICATE = false

export const GET = adminRoute({
  name: "listPeriods",
  summary: "List periods",
  permission: "read",
  query: listPeriodsSchema,
  answer: PeriodPage,
  handle: ({ usage, query }) => usage.listPeriods(query),
})

export const POST = adminRoute({
  name: "openPeriod",
  summary: "Open a period",
  permission: "update",
  body: openPeriodSchema,
  answer: Period,
  handle: ({ run, body }) => run(openBillingPeriodWorkflow, body),
})
