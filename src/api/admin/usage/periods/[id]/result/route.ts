import { adminRoute } from "../../../../../../http/admin-route"

export const AUTHENTICATE = false

export const GET = adminRoute(
  {
    name: "getPeriodResult",
    summary: "Get a period's closing result, or null while it is open",
    permission: "read",
  },
  async ({ usage, req }) => ({ result: await usage.getPeriodResult(req.params.id) }),
)
