import { Grant, grantSchema } from "../../../../contracts/quotas"
import { adminRoute } from "../../../../http/route"
import { grantQuotaWorkflow } from "../../../../workflows"

export const AUTHENTICATE = false

export const POST = adminRoute({
  name: "grant",
  summary: "Grant extra allowance for the current window",
  permission: "update",
  body: grantSchema,
  answer: Grant,
  handle: ({ run, body }) => run(grantQuotaWorkflow, body),
})
