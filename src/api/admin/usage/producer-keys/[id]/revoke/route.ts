import { ProducerKey } from "../../../../../../contracts/producers"
import { adminRoute } from "../../../../../../http/route"
import { revokeProducerKeyWorkflow } from "../../../../../../workflows"

export const AUTHENTICATE = false

export const POST = adminRoute({
  name: "revokeProducerKey",
  summary: "Revoke a producer key, at once and for good",
  permission: "update",
  answer: ProducerKey,
  handle: ({ run, req }) => run(revokeProducerKeyWorkflow, { id: req.params.id }),
})
