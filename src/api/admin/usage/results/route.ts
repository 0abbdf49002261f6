import { listResultsSchema, ResultPage } from "../../../../contracts/periods"
import { adminRoute } from "../../../../http/route"

export const AUTHENTICATE = false

export const GET = adminRoute({
  name: "listResults",
  summary: "List results",
  permission: "read",
  query: listResultsSchema,
  answer: ResultPage,
  handle: ({ usage, query }) => usage.listResults(query),
})
