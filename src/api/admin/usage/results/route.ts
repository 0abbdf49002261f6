import { listResultsSchema } from "../../../../contracts/periods"
import { adminRoute } from "../../../../http/admin-route"

export const AUTHENTICATE = false

export const GET = adminRoute(
  { name: "listResults", summary: "List results", permission: "read", query: listResultsSchema },
  ({ usage, query }) => usage.listResults(query),
)
