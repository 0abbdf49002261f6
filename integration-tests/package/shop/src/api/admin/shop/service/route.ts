import type { MedusaRequest, MedusaResponse } from "@medusajs/framework/http"
import { USAGE_MODULE, type UsageEventInput, type UsageModuleService } from "medusa-usage/modules/usage"

export async function POST(req: MedusaRequest<{ events: UsageEventInput[] }>, res: MedusaResponse) {
  const usage = req.scope.resolve<UsageModuleService>(USAGE_MODULE)
  res.json(await usage.record(req.body.events))
}
