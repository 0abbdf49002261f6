import { Modules } from "@medusajs/framework/utils"
import { MAX_INCLUDED_SUBJECTS } from "../contracts/overview"
import { UsageError } from "../core/errors"
import { name, parse } from "../core/input"
import { authorize } from "./auth/permissions"
import { HttpError } from "./errors"
import type { RouteContext } from "./route"

/** A role that may not read customers must not learn whose id goes with an email. */
async function mayReadCustomers({ req, res }: RouteContext): Promise<boolean> {
  try {
    await authorize(req, res, "read", "customer")
    return true
  } catch (error) {
    if (error instanceof HttpError) return false
    throw error
  }
}

/** The query for the service, with `q` turned into a search of ids that includes the customers whom it matches. */
export async function searchingCustomers<Query extends object>(context: RouteContext<Query>): Promise<Query> {
  const { q, ...query } = context.query as { q?: unknown }
  if (q === undefined) return context.query
  const search = parse(name, q, "q")
  const config = { select: ["id"], take: MAX_INCLUDED_SUBJECTS + 1 }
  const customers = (await mayReadCustomers(context))
    ? await context.req.scope.resolve(Modules.CUSTOMER).listCustomers({ q: search }, config)
    : []
  if (customers.length > MAX_INCLUDED_SUBJECTS)
    throw new UsageError(
      "too_large",
      `q: matches more than ${MAX_INCLUDED_SUBJECTS} customers. Make it longer.`,
    )
  return { ...query, search, including: customers.map(({ id }) => id) } as Query
}
