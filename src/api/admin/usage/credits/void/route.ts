import { voidCreditSchema, VoidedCredit } from "../../../../../contracts/credits"
import { adminRoute } from "../../../../../http/route"
import { voidUsageCreditWorkflow } from "../../../../../workflows"

export const AUTHENTICATE = false

export const POST = adminRoute({
  name: "voidCredit",
  summary: "Take back what is left of a credit, or part of that",
  permission: "update",
  body: voidCreditSchema,
  answer: VoidedCredit,
  handle: ({ run, body }) => run(voidUsageCreditWorkflow, body),
})
