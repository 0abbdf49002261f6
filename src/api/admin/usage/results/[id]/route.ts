import { ListedResult } from "../../../../../contracts/periods"
import { adminRoute } from "../../../../../http/route"

export const AUTHENTICATE = false

export const GET = adminRoute({
  name: "getResult",
  summary: "Get a result",
  permission: "read",
  answer: ListedResult,
  handle: ({ usage, req }) => usage.getResult(req.params.id),
})
