import { checkQuotaSchema, QuotaDecision } from "../../../../contracts/quotas"
import { adminRoute } from "../../../../http/route"

export const AUTHENTICATE = false

export const GET = adminRoute({
  name: "checkQuota",
  summary: "Check a quota without recording",
  permission: "read",
  producers: "decide",
  query: checkQuotaSchema,
  answer: QuotaDecision,
  handle: ({ usage, query }) => usage.checkQuota(query),
})
