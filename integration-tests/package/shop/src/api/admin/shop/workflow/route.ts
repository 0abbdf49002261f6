import type { MedusaRequest, MedusaResponse } from "@medusajs/framework/http"
import type { UsageEventInput } from "medusa-usage/modules/usage"
import { recordUsageWorkflow } from "medusa-usage/workflows"

export async function POST(req: MedusaRequest<{ events: UsageEventInput[] }>, res: MedusaResponse) {
  const { result } = await recordUsageWorkflow(req.scope).run({ input: { events: req.body.events } })
  res.json({ keys: result.keys })
}
