import { grantCreditSchema, GrantedCredit } from "../../../../contracts/credits"
import { adminRoute } from "../../../../http/route"
import { grantUsageCreditWorkflow } from "../../../../workflows"

export const AUTHENTICATE = false

export const POST = adminRoute({
  name: "grantCredit",
  summary: "Give a subject money to spend on usage",
  permission: "update",
  body: grantCreditSchema,
  answer: GrantedCredit,
  handle: ({ run, body }) => run(grantUsageCreditWorkflow, body),
})
