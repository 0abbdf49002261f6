import * as input from "../../../../core/input"
import { subjectSchema } from "../../../../contracts/recording"
import { adminRoute } from "../../../../http/admin-route"

export const AUTHENTICATE = false

export const GET = adminRoute(
  {
    name: "getSubject",
    summary: "Get a subject's subscription, running period and quotas",
    permission: "read",
    query: subjectSchema,
  },
  ({ usage, query }) => usage.getSubject(input.parse(subjectSchema, query).subject),
)
