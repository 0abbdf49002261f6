import { setLimitsSchema, SubjectLimits } from "../../../../contracts/limits"
import { adminRoute } from "../../../../http/route"
import { setUsageLimitsWorkflow } from "../../../../workflows"

export const AUTHENTICATE = false

export const POST = adminRoute({
  name: "setLimits",
  summary: "Set a subject's own quotas and spend limit",
  permission: "update",
  body: setLimitsSchema,
  answer: SubjectLimits,
  handle: ({ run, body }) => run(setUsageLimitsWorkflow, body),
})
