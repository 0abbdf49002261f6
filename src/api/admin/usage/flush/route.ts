import { adminRoute } from "../../../../http/admin-route"
import { flushUsageWorkflow } from "../../../../workflows"

export const AUTHENTICATE = false

export const POST = adminRoute(
  { name: "flush", summary: "Flush the answering process's buffer", permission: "create" },
  async ({ run }) => {
    await run(flushUsageWorkflow, undefined)
    return {}
  },
)
