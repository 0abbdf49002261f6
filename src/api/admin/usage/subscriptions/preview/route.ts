import { ChangePreview, previewChangeSchema } from "../../../../../contracts/plan-changes"
import { adminRoute } from "../../../../../http/route"

export const AUTHENTICATE = false

export const POST = adminRoute({
  name: "previewChange",
  summary: "See what a subscription, a change of plan or a cancellation would bill, without making it",
  permission: "read",
  body: previewChangeSchema,
  answer: ChangePreview,
  handle: ({ usage, body }) => usage.previewChange(body),
})
