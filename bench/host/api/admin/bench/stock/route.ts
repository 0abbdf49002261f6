import type { MedusaRequest, MedusaResponse } from "@medusajs/framework/http"

/** Medusa's own authentication, and no work. */
export function POST(_: MedusaRequest, res: MedusaResponse): void {
  res.status(202).json({})
}
