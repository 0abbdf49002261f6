import { UsageStatus } from "../../../contracts/status"
import { adminRoute } from "../../../http/route"

export const AUTHENTICATE = false

export const GET = adminRoute({
  name: "getStatus",
  summary: "The state of the answering process's buffer and journal",
  permission: "read",
  answer: UsageStatus,
  handle: ({ usage }) => usage.getStatus(),
})
