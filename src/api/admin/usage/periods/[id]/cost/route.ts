import { CostBreakdown, costQuerySchema } from "../../../../../../contracts/finance"
import { adminRoute } from "../../../../../../http/route"

export const AUTHENTICATE = false

export const GET = adminRoute({
  name: "getCostBy",
  summary: "Share out a period's cost by the values of a property",
  permission: "read",
  query: costQuerySchema,
  answer: CostBreakdown,
  handle: ({ usage, query, req }) => usage.getCostBy({ ...query, periodId: req.params.id }),
})
