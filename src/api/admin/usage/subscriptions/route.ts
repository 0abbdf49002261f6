import { subscribeSchema, Subscription } from "../../../../contracts/periods"
import { adminRoute } from "../../../../http/route"
import { subscribeToUsagePlanWorkflow } from "../../../../workflows"

export const AUTHENTICATE = false

export const POST = adminRoute({
  name: "subscribe",
  summary: "Subscribe a subject to a plan, or change its plan",
  permission: "update",
  body: subscribeSchema,
  answer: Subscription,
  handle: ({ run, body }) => run(subscribeToUsagePlanWorkflow, body),
})
