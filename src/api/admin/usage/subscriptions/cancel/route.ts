import { cancelSubscriptionSchema, SubscriptionOrNull } from "../../../../../contracts/periods"
import { adminRoute } from "../../../../../http/route"
import { cancelUsageSubscriptionWorkflow } from "../../../../../workflows"

export const AUTHENTICATE = false

export const POST = adminRoute({
  name: "cancelSubscription",
  summary: "Cancel a subscription; null once none is left",
  permission: "update",
  body: cancelSubscriptionSchema,
  answer: SubscriptionOrNull,
  handle: async ({ run, body }) => ({ subscription: await run(cancelUsageSubscriptionWorkflow, body) }),
})
