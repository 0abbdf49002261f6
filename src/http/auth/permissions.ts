import * as medusaHttp from "@medusajs/framework/http"
import type { AuthenticatedMedusaRequest, MedusaResponse, MiddlewareFunction } from "@medusajs/framework/http"
import { FeatureFlag, MedusaError } from "@medusajs/framework/utils"
import { isUnavailable } from "../../core/errors"
import { HttpError } from "../errors"
import { requireDatabase } from "./authenticate"
import { withinDeadline } from "./deadline"

export const RESOURCE = "usage"

export const PERMISSIONS = {
  read: "Read usage, quotas, periods and results",
  create: "Record usage and consume quotas",
  update: "Correct usage, grant allowance, and manage subscriptions and periods",
  delete: "Clear a subject's history, or erase it",
}
export type Permission = keyof typeof PERMISSIONS

type Policy = { resource: string; operation: string }

/** The check behind Medusa's own routes: `authorize` in 2.23, and a middleware's `policies` in 2.21. */
function medusaGuard(policy: Policy): MiddlewareFunction | undefined {
  const { authorize: guard } = medusaHttp as { authorize?: (policy: Policy) => MiddlewareFunction }
  if (guard) return guard(policy)
  if (!FeatureFlag.isFeatureEnabled("rbac")) return undefined
  const pass = (_req: unknown, _res: unknown, next: () => void): void => next()
  return medusaHttp.wrapWithPoliciesCheck(pass, policy)
}

/** Rejects when RBAC is on and none of the caller's roles has the permission. */
export async function authorize(
  req: AuthenticatedMedusaRequest,
  res: MedusaResponse,
  operation: Permission,
): Promise<void> {
  const guard = medusaGuard({ resource: RESOURCE, operation })
  if (!guard) return
  try {
    await withinDeadline(
      new Promise<void>((resolve, reject) => {
        const next = (error?: unknown): void => (error ? reject(error) : resolve())
        Promise.resolve(guard(req, res, next)).catch(reject)
      }),
    )
  } catch (error) {
    if ((error as MedusaError).type === MedusaError.Types.FORBIDDEN) {
      throw new HttpError("forbidden", `This needs a role with the policy ${RESOURCE}:${operation}`)
    }
    // Roles are read from the database, and its absence is a 503.
    if (!isUnavailable(error)) await requireDatabase(req)
    throw error
  }
}
