import { ClearedHistory, clearHistorySchema } from "../../../../contracts/recording"
import { adminRoute } from "../../../../http/route"
import { clearUsageHistoryWorkflow } from "../../../../workflows"

export const AUTHENTICATE = false

export const POST = adminRoute({
  name: "clearHistory",
  summary: "Erase a subject's metadata",
  permission: "delete",
  body: clearHistorySchema,
  answer: ClearedHistory,
  handle: ({ run, body }) => run(clearUsageHistoryWorkflow, body),
})
