import { listSubjectsQuery, SubjectPage } from "../../../../../contracts/overview"
import { searchingCustomers } from "../../../../../http/customer-search"
import { adminRoute } from "../../../../../http/route"

export const AUTHENTICATE = false

export const GET = adminRoute({
  name: "listSubjects",
  summary: "Find subjects by a part of their id, or by their customer",
  permission: "read",
  query: listSubjectsQuery,
  answer: SubjectPage,
  handle: async (context) => context.usage.listSubjects(await searchingCustomers(context)),
})
