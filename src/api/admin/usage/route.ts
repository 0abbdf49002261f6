import { adminRoute } from "../../../http/admin-route"

export const AUTHENTICATE = false

export const GET = adminRoute(
  {
    name: "getStatus",
    summary: "The state of the answering process's buffer and journal",
    permission: "read",
  },
  ({ usage }) => usage.getStatus(),
)
