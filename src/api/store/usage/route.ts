import { CustomerUsage } from "../../../contracts/overview"
import { storeQuerySchema } from "../../../contracts/storefront"
import { parse } from "../../../core/input"
import { route } from "../../../http/route"
import { customerSubject } from "../../../http/storefront"

export const GET = route({
  name: "getCustomerUsage",
  summary: "Get the signed-in customer's own usage",
  query: storeQuerySchema,
  answer: CustomerUsage,
  async handle(context) {
    const { usage, query, res } = context
    const subject = await customerSubject(context)
    parse(storeQuerySchema, query)
    const gone = new AbortController()
    if (res.closed) gone.abort()
    res.once("close", () => gone.abort())
    return usage.getCustomerUsage(subject, { signal: gone.signal })
  },
})
