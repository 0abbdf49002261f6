import { reserveSchema } from "../../../../contracts/quotas"
import { adminRoute } from "../../../../http/admin-route"

export const AUTHENTICATE = false

export const POST = adminRoute(
  {
    name: "reserve",
    summary: "Hold allowance for work of unknown size",
    permission: "create",
    body: reserveSchema,
  },
  ({ usage, body }) => usage.reserve(body),
)
