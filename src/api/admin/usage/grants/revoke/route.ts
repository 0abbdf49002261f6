import { RevokedGrant, revokeGrantSchema } from "../../../../../contracts/limits"
import { adminRoute } from "../../../../../http/route"
import { revokeQuotaGrantWorkflow } from "../../../../../workflows"

export const AUTHENTICATE = false

export const POST = adminRoute({
  name: "revokeGrant",
  summary: "Undo a grant of allowance",
  permission: "update",
  body: revokeGrantSchema,
  answer: RevokedGrant,
  handle: ({ run, body }) => run(revokeQuotaGrantWorkflow, body),
})
