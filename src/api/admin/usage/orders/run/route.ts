import { OrderRun } from "../../../../../contracts/orders"
import { adminRoute } from "../../../../../http/route"
import { runUsageOrdersWorkflow } from "../../../../../workflows"

export const AUTHENTICATE = false

export const POST = adminRoute({
  name: "runOrders",
  summary: "Place and charge the orders that are due, and grant the credits that were bought",
  permission: "update",
  answer: OrderRun,
  handle: ({ run }) => run(runUsageOrdersWorkflow, undefined),
})
