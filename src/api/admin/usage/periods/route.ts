import { listPeriodsQuery, openPeriodSchema, Period, PeriodPage } from "../../../../contracts/periods"
import { searchingCustomers } from "../../../../http/customer-search"
import { adminRoute } from "../../../../http/route"
import { openBillingPeriodWorkflow } from "../../../../workflows"

export const AUTHENTICATE = false

export const GET = adminRoute({
  name: "listPeriods",
  summary: "List periods",
  permission: "read",
  query: listPeriodsQuery,
  answer: PeriodPage,
  handle: async (context) => context.usage.listPeriods(await searchingCustomers(context)),
})

export const POST = adminRoute({
  name: "openPeriod",
  summary: "Open a period",
  permission: "update",
  body: openPeriodSchema,
  answer: Period,
  handle: ({ run, body }) => run(openBillingPeriodWorkflow, body),
})
