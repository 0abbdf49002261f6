import { ResultOrNull } from "../../../../../../contracts/periods"
import { adminRoute } from "../../../../../../http/route"

export const AUTHENTICATE = false

export const GET = adminRoute({
  name: "getPeriodResult",
  summary: "Get a period's closing result, or null while it is open",
  permission: "read",
  answer: ResultOrNull,
  handle: async ({ usage, req }) => ({ result: await usage.getPeriodResult(req.params.id) }),
})
