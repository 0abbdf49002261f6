import { adminRoute } from "../../../../../http/admin-route"

export const AUTHENTICATE = false

export const GET = adminRoute(
  { name: "getPeriod", summary: "Get a period with its terms and results", permission: "read" },
  ({ usage, req }) => usage.getPeriod(req.params.id),
)
