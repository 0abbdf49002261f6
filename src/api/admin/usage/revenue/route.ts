import { Revenue, revenueSchema } from "../../../../contracts/finance"
import { adminRoute } from "../../../../http/route"

export const AUTHENTICATE = false

export const GET = adminRoute({
  name: "getRevenue",
  summary: "Get what was billed in a month, by currency, plan and meter",
  permission: "read",
  query: revenueSchema,
  answer: Revenue,
  handle: ({ usage, query }) => usage.getRevenue(query),
})
