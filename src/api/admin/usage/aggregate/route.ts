import { aggregateSchema } from "../../../../contracts/reading"
import { adminRoute } from "../../../../http/admin-route"

export const AUTHENTICATE = false

export const GET = adminRoute(
  {
    name: "aggregate",
    summary: "Total a window, with its digest",
    permission: "read",
    query: aggregateSchema,
  },
  ({ usage, query }) => usage.aggregate(query),
)
