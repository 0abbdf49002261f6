import { PeriodVerification } from "../../../../../../contracts/periods"
import { adminRoute } from "../../../../../../http/route"

export const AUTHENTICATE = false

export const GET = adminRoute({
  name: "verifyPeriod",
  summary: "Derive a period's results from the log again",
  permission: "read",
  answer: PeriodVerification,
  handle: ({ usage, req }) => usage.verifyPeriod(req.params.id),
})
