import { Reservation, reserveSchema } from "../../../../contracts/quotas"
import { adminRoute } from "../../../../http/route"

export const AUTHENTICATE = false

export const POST = adminRoute({
  name: "reserve",
  summary: "Hold allowance for work of unknown size",
  permission: "create",
  producers: "decide",
  body: reserveSchema,
  answer: Reservation,
  handle: ({ usage, body }) => usage.reserve(body),
})
