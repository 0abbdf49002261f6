import { adminRoute } from "../../../../../../http/admin-route"

export const AUTHENTICATE = false

export const GET = adminRoute(
  { name: "verifyPeriod", summary: "Derive a period's results from the log again", permission: "read" },
  ({ usage, req }) => usage.verifyPeriod(req.params.id),
)
