import type { MedusaRequest, MedusaResponse } from "@medusajs/framework/http"
import { Baseline } from "../../../../../baseline"
import type { PlainEvent } from "../../../../../baseline"

let baseline: Baseline | undefined

/** An empty list flushes. */
export async function POST(req: MedusaRequest<{ events: PlainEvent[] }>, res: MedusaResponse): Promise<void> {
  baseline ??= new Baseline(req.scope.resolve("__pg_connection__"))
  await (req.body.events.length > 0 ? baseline.record(req.body.events) : baseline.flush())
  res.status(202).json({})
}
