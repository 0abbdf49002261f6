import { overviewSchema } from "../../../../contracts/overview"
import { adminRoute } from "../../../../http/admin-route"

export const AUTHENTICATE = false

export const GET = adminRoute(
  {
    name: "getOverview",
    summary: "Sum up a month of every meter and subject",
    permission: "read",
    query: overviewSchema,
  },
  ({ usage, query }) => usage.getOverview(query),
)
