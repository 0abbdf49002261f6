import { consumeSchema, QuotaDecision } from "../../../../contracts/quotas"
import { adminRoute } from "../../../../http/route"

export const AUTHENTICATE = false

export const POST = adminRoute({
  name: "consume",
  summary: "Check a quota and record the usage in one step",
  permission: "create",
  producers: "decide",
  body: consumeSchema,
  answer: QuotaDecision,
  handle: ({ usage, body }) => usage.consume(body),
})
