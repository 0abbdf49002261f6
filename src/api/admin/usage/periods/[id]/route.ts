import { PeriodDetails } from "../../../../../contracts/periods"
import { adminRoute } from "../../../../../http/route"

export const AUTHENTICATE = false

export const GET = adminRoute({
  name: "getPeriod",
  summary: "Get a period with its terms and results",
  permission: "read",
  answer: PeriodDetails,
  handle: ({ usage, req }) => usage.getPeriod(req.params.id),
})
