import { breakdownSchema } from "../../../../contracts/reading"
import { adminRoute } from "../../../../http/admin-route"

export const AUTHENTICATE = false

export const GET = adminRoute(
  {
    name: "breakdown",
    summary: "Total a window by interval or group",
    permission: "read",
    query: breakdownSchema,
  },
  ({ usage, query }) => usage.breakdown(query),
)
