import { UsageOrder } from "../../../../../../contracts/orders"
import { adminRoute } from "../../../../../../http/route"
import { dismissUsageOrderWorkflow } from "../../../../../../workflows"

export const AUTHENTICATE = false

export const POST = adminRoute({
  name: "dismissOrder",
  summary: "Give up a waiting order, whose results you settle yourself",
  permission: "update",
  answer: UsageOrder,
  handle: ({ run, req }) => run(dismissUsageOrderWorkflow, { orderId: req.params.id }),
})
