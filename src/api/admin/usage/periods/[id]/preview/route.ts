import { adminRoute } from "../../../../../../http/admin-route"

export const AUTHENTICATE = false

export const GET = adminRoute(
  { name: "previewPeriod", summary: "Rate a period as it stands, without freezing it", permission: "read" },
  ({ usage, req }) => usage.previewPeriod(req.params.id),
)
