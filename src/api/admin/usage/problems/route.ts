import { listProblemsSchema } from "../../../../contracts/status"
import { adminRoute } from "../../../../http/admin-route"

export const AUTHENTICATE = false

export const GET = adminRoute(
  {
    name: "listProblems",
    summary: "List conflicts and events that were set aside",
    permission: "read",
    query: listProblemsSchema,
  },
  ({ usage, query }) => usage.listProblems(query),
)
