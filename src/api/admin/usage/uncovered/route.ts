import { listUncoveredUsageSchema } from "../../../../contracts/periods"
import { adminRoute } from "../../../../http/admin-route"

export const AUTHENTICATE = false

export const GET = adminRoute(
  {
    name: "listUncoveredUsage",
    summary: "List usage that falls in no period",
    permission: "read",
    query: listUncoveredUsageSchema,
  },
  ({ usage, query }) => usage.listUncoveredUsage(query),
)
