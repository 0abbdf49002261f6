import { aggregateSchema, UsageSnapshot } from "../../../../contracts/reading"
import { adminRoute } from "../../../../http/route"

export const AUTHENTICATE = false

export const GET = adminRoute({
  name: "aggregate",
  summary: "Total a window, with its digest",
  permission: "read",
  query: aggregateSchema,
  answer: UsageSnapshot,
  handle: ({ usage, query }) => usage.aggregate(query),
})
