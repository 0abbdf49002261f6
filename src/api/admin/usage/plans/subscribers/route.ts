import { listSubscribersSchema, SubscriberPage } from "../../../../../contracts/plans"
import { adminRoute } from "../../../../../http/route"

export const AUTHENTICATE = false

export const GET = adminRoute({
  name: "listSubscribers",
  summary: "List who is on a plan, or on one of its versions",
  permission: "read",
  query: listSubscribersSchema,
  answer: SubscriberPage,
  handle: ({ usage, query }) => usage.listSubscribers(query),
})
