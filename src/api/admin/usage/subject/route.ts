import * as input from "../../../../core/input"
import { subjectSchema } from "../../../../contracts/recording"
import { SubjectOverview } from "../../../../contracts/periods"
import { adminRoute } from "../../../../http/route"

export const AUTHENTICATE = false

export const GET = adminRoute({
  name: "getSubject",
  summary: "Get a subject's subscription, running period and quotas",
  permission: "read",
  query: subjectSchema,
  answer: SubjectOverview,
  handle: ({ usage, query }) => usage.getSubject(input.parse(subjectSchema, query).subject),
})
