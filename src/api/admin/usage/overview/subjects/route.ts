import { listSubjectsSchema, SubjectPage } from "../../../../../contracts/overview"
import { adminRoute } from "../../../../../http/route"

export const AUTHENTICATE = false

export const GET = adminRoute({
  name: "listSubjects",
  summary: "Find subjects by a part of their id",
  permission: "read",
  query: listSubjectsSchema,
  answer: SubjectPage,
  handle: ({ usage, query }) => usage.listSubjects(query),
})
