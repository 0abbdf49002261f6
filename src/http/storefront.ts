import { Modules } from "@medusajs/framework/utils"
import { UsageError } from "../core/errors"
import type { RouteContext } from "./route"

/** The subject whose usage the signed-in customer may see. */
export async function customerSubject({ usage, req, res }: RouteContext): Promise<string> {
  res.set("Cache-Control", "private, no-store")
  const { storefront } = usage.options
  if (!storefront) throw new UsageError("not_found", "The option storefront of medusa-usage is not set.")
  const id = req.auth_context.actor_id
  // Medusa goes on accepting the token of a customer who has been deleted.
  const [customer] = await req.scope.resolve(Modules.CUSTOMER).listCustomers({ id }, { select: ["id"] })
  const subject = customer && (await storefront.subject(id, req.scope))
  if (subject == null) throw new UsageError("not_found", "This customer has no usage.")
  return subject
}
