import { Breakdown, breakdownSchema } from "../../../../contracts/reading"
import { adminRoute } from "../../../../http/route"

export const AUTHENTICATE = false

export const GET = adminRoute({
  name: "breakdown",
  summary: "Total a window by interval or group",
  permission: "read",
  query: breakdownSchema,
  answer: Breakdown,
  handle: ({ usage, query }) => usage.breakdown(query),
})
