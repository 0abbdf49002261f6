import { retryOrderFields, UsageOrder } from "../../../../../../contracts/orders"
import * as input from "../../../../../../core/input"
import { adminRoute } from "../../../../../../http/route"
import { retryUsageOrderWorkflow } from "../../../../../../workflows"

export const AUTHENTICATE = false

const bodySchema = input.inputObject(retryOrderFields)

export const POST = adminRoute({
  name: "retryOrder",
  summary: "Try now to place or charge an order",
  permission: "update",
  body: bodySchema,
  answer: UsageOrder,
  handle: ({ run, body, req }) =>
    run(retryUsageOrderWorkflow, { ...input.parse(bodySchema, body), orderId: req.params.id }),
})
