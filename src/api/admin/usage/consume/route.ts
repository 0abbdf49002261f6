import { consumeSchema } from "../../../../contracts/quotas"
import { adminRoute } from "../../../../http/admin-route"

export const AUTHENTICATE = false

export const POST = adminRoute(
  {
    name: "consume",
    summary: "Check a quota and record the usage in one step",
    permission: "create",
    body: consumeSchema,
  },
  ({ usage, body }) => usage.consume(body),
)
