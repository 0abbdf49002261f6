import { z } from "zod"
import { adminRoute } from "../../../../http/route"
import { flushUsageWorkflow } from "../../../../workflows"

export const AUTHENTICATE = false

export const POST = adminRoute({
  name: "flush",
  summary: "Flush the answering process's buffer",
  permission: "create",
  answer: z.object({}),
  handle: async ({ run }) => {
    await run(flushUsageWorkflow, undefined)
    return {}
  },
})
