import { z } from "zod"
import { UsageError } from "../../../core/errors"
import { inputObject, parse } from "../../../core/input"
import { CustomerUsage } from "../../../contracts/overview"
import { route } from "../../../http/route"

// Medusa takes a locale on any request under /store.
const querySchema = inputObject({ locale: z.string().optional() })

export const GET = route({
  name: "getCustomerUsage",
  summary: "Get the signed-in customer's own usage",
  query: querySchema,
  answer: CustomerUsage,
  async handle({ usage, query, req, res }) {
    res.set("Cache-Control", "private, no-store")
    const { storefront } = usage.options
    if (!storefront) throw new UsageError("not_found", "The option storefront of medusa-usage is not set.")
    parse(querySchema, query)
    const subject = await storefront.subject(req.auth_context.actor_id, req.scope)
    if (subject == null) throw new UsageError("not_found", "This customer has no usage.")
    const gone = new AbortController()
    if (res.closed) gone.abort()
    res.once("close", () => gone.abort())
    return usage.getCustomerUsage(subject, { signal: gone.signal })
  },
})
