import { PeriodPreview } from "../../../../../../contracts/periods"
import { adminRoute } from "../../../../../../http/route"

export const AUTHENTICATE = false

export const GET = adminRoute({
  name: "previewPeriod",
  summary: "Rate a period as it stands, without freezing it",
  permission: "read",
  answer: PeriodPreview,
  handle: ({ usage, req }) => usage.previewPeriod(req.params.id),
})
