import type { MedusaRequest, MedusaResponse } from "@medusajs/framework/http"
import type { CreateCustomerDTO } from "@medusajs/framework/types"
import { Modules } from "@medusajs/framework/utils"

/** Unlike Medusa's own route this takes ids, which keeps the demo's output readable. */
export async function POST(req: MedusaRequest<{ customers: CreateCustomerDTO[] }>, res: MedusaResponse) {
  res.json(await req.scope.resolve(Modules.CUSTOMER).createCustomers(req.body.customers))
}
