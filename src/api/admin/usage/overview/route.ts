import { overviewSchema, UsageOverview } from "../../../../contracts/overview"
import { adminRoute } from "../../../../http/route"

export const AUTHENTICATE = false

export const GET = adminRoute({
  name: "getOverview",
  summary: "Sum up a month of every meter and subject",
  permission: "read",
  query: overviewSchema,
  answer: UsageOverview,
  handle: ({ usage, query }) => usage.getOverview(query),
})
