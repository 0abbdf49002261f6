import { listUncoveredUsageSchema, UncoveredUsagePage } from "../../../../contracts/periods"
import { adminRoute } from "../../../../http/route"

export const AUTHENTICATE = false

export const GET = adminRoute({
  name: "listUncoveredUsage",
  summary: "List usage that falls in no period",
  permission: "read",
  query: listUncoveredUsageSchema,
  answer: UncoveredUsagePage,
  handle: ({ usage, query }) => usage.listUncoveredUsage(query),
})
