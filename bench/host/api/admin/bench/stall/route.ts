import { monitorEventLoopDelay } from "node:perf_hooks"
import type { MedusaRequest, MedusaResponse } from "@medusajs/framework/http"

const delays = monitorEventLoopDelay({ resolution: 5 })

/** The longest event-loop stall since the last call. */
export function POST(_: MedusaRequest, res: MedusaResponse): void {
  res.json({ ms: delays.max / 1e6 })
  delays.reset()
  delays.enable()
}
