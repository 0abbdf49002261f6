import { Settlement, settleSchema } from "../../../../contracts/quotas"
import { adminRoute } from "../../../../http/route"

export const AUTHENTICATE = false

export const POST = adminRoute({
  name: "settle",
  summary: "Free a reservation and record what was used",
  permission: "create",
  producers: "decide",
  body: settleSchema,
  answer: Settlement,
  handle: ({ usage, body }) => usage.settle(body),
})
