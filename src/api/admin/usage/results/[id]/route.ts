import { adminRoute } from "../../../../../http/admin-route"

export const AUTHENTICATE = false

export const GET = adminRoute(
  { name: "getResult", summary: "Get a result", permission: "read" },
  ({ usage, req }) => usage.getResult(req.params.id),
)
