import { correctSchema } from "../../../../contracts/recording"
import { adminRoute } from "../../../../http/admin-route"
import { correctUsageWorkflow } from "../../../../workflows"

export const AUTHENTICATE = false

export const POST = adminRoute(
  {
    name: "correct",
    summary: "Take back an event, whole or in part",
    permission: "update",
    body: correctSchema,
  },
  ({ run, body }) => run(correctUsageWorkflow, body),
)
