import { checkQuotaSchema } from "../../../../contracts/quotas"
import { adminRoute } from "../../../../http/admin-route"

export const AUTHENTICATE = false

export const GET = adminRoute(
  {
    name: "checkQuota",
    summary: "Check a quota without recording",
    permission: "read",
    query: checkQuotaSchema,
  },
  ({ usage, query }) => usage.checkQuota(query),
)
