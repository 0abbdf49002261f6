import { listProblemsSchema, ProblemPage } from "../../../../contracts/status"
import { adminRoute } from "../../../../http/route"

export const AUTHENTICATE = false

export const GET = adminRoute({
  name: "listProblems",
  summary: "List conflicts and events that were set aside",
  permission: "read",
  query: listProblemsSchema,
  answer: ProblemPage,
  handle: ({ usage, query }) => usage.listProblems(query),
})
