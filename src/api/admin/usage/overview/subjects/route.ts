import { listSubjectsSchema } from "../../../../../contracts/overview"
import { adminRoute } from "../../../../../http/admin-route"

export const AUTHENTICATE = false

export const GET = adminRoute(
  {
    name: "listSubjects",
    summary: "Find subjects by a part of their id",
    permission: "read",
    query: listSubjectsSchema,
  },
  ({ usage, query }) => usage.listSubjects(query),
)
