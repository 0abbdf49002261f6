import { cancelSubscriptionSchema } from "../../../../../contracts/periods"
import { adminRoute } from "../../../../../http/admin-route"
import { cancelUsageSubscriptionWorkflow } from "../../../../../workflows"

export const AUTHENTICATE = false

export const POST = adminRoute(
  {
    name: "cancelSubscription",
    summary: "Cancel a subscription; null once none is left",
    permission: "update",
    body: cancelSubscriptionSchema,
  },
  async ({ run, body }) => ({ subscription: await run(cancelUsageSubscriptionWorkflow, body) }),
)
