import { Correction, correctSchema } from "../../../../contracts/recording"
import { adminRoute } from "../../../../http/route"
import { correctUsageWorkflow } from "../../../../workflows"

export const AUTHENTICATE = false

export const POST = adminRoute({
  name: "correct",
  summary: "Take back an event, whole or in part",
  permission: "update",
  body: correctSchema,
  answer: Correction,
  handle: ({ run, body }) => run(correctUsageWorkflow, body),
})
