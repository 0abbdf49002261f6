import type { AuthenticatedMedusaRequest, MedusaResponse } from "@medusajs/framework/http"
import { UsageError } from "../../../core/errors"
import { inputObject, parse } from "../../../core/input"
import type { CustomerUsage } from "../../../contracts/overview"
import type { Route } from "../../../http/admin-route"
import { sendError } from "../../../http/errors"
import { readQuery } from "../../../http/query"
import { usageService } from "../../../workflows/service-step"

const NO_PARAMETERS = inputObject({})

async function ownUsage(req: AuthenticatedMedusaRequest): Promise<CustomerUsage> {
  const usage = usageService(req.scope)
  const { storefront } = usage.options
  if (!storefront) throw new UsageError("not_found", "The option storefront of medusa-usage is not set.")
  // Medusa takes a locale on any request under /store.
  const { locale, ...query } = readQuery(req)
  parse(NO_PARAMETERS, query)
  const subject = await storefront.subject(req.auth_context.actor_id, req.scope)
  if (subject == null) throw new UsageError("not_found", "This customer has no usage.")
  return usage.getCustomerUsage(subject)
}

export const GET: Route<CustomerUsage> = Object.assign(
  async (req: AuthenticatedMedusaRequest, res: MedusaResponse): Promise<void> => {
    try {
      res.set("Cache-Control", "private, no-store").json(await ownUsage(req))
    } catch (error) {
      sendError(req, res, error)
    }
  },
  { spec: { name: "getCustomerUsage", summary: "Get the signed-in customer's own usage" } },
)
