import type { MedusaRequest, MedusaResponse } from "@medusajs/framework/http"
import { ContainerRegistrationKeys } from "@medusajs/framework/utils"
import { USAGE_MODULE, type UsageModuleService } from "medusa-usage/modules/usage"

type Call = { id: string; customerId: string; costCents: number }

const calls = (req: MedusaRequest) => req.scope.resolve(ContainerRegistrationKeys.PG_CONNECTION)("calls")

/** Past the cap the shop stops logging calls, and records them instead so that they still count. */
export async function POST(req: MedusaRequest<Call>, res: MedusaResponse) {
  const { id, customerId: subject, costCents } = req.body
  const usage = req.scope.resolve<UsageModuleService>(USAGE_MODULE)
  const { allowed } = await usage.checkQuota({ meter: "calls", subject })
  if (allowed) {
    await calls(req).insert({ id, customer_id: subject, cost_cents: costCents })
  } else {
    await usage.record(
      [
        { meter: "calls", subject, quantity: 1, idempotencyKey: id },
        { meter: "call_spend", subject, quantity: costCents, idempotencyKey: id },
      ],
      { wait: true },
    )
  }
  res.json({ logged: allowed })
}

/** The shop's own "Clear history". */
export async function DELETE(req: MedusaRequest, res: MedusaResponse) {
  const subject = String(req.query.customerId)
  await calls(req).where({ customer_id: subject }).delete()
  res.json(await req.scope.resolve<UsageModuleService>(USAGE_MODULE).clearHistory({ subject }))
}
