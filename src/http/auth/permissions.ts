import { authorize as medusaGuard } from "@medusajs/framework/http"
import type { AuthenticatedMedusaRequest, MedusaResponse } from "@medusajs/framework/http"
import { MedusaError } from "@medusajs/framework/utils"
import { isUnavailable } from "../../core/errors"
import { HttpError } from "../errors"
import { requireDatabase } from "./authenticate"
import { withinDeadline } from "./deadline"

export const RESOURCE = "usage"

declare module "@medusajs/types" {
  interface PolicyResourceRegistry {
    usage: typeof RESOURCE
  }
}

export const PERMISSIONS = {
  read: "Read usage, quotas, periods and results",
  create: "Record usage and consume quotas",
  update: "Correct usage, grant allowance, and manage subscriptions and periods",
  delete: "Clear a subject's history, or erase it",
}
export type Permission = keyof typeof PERMISSIONS

/** Rejects when RBAC is on and none of the caller's roles has the permission. */
export async function authorize(
  req: AuthenticatedMedusaRequest,
  res: MedusaResponse,
  operation: Permission,
  resource: typeof RESOURCE | "customer" = RESOURCE,
): Promise<void> {
  const guard = medusaGuard({ resource, operation })
  try {
    await withinDeadline(
      new Promise<void>((resolve, reject) => {
        const next = (error?: unknown): void => (error ? reject(error) : resolve())
        Promise.resolve(guard(req, res, next)).catch(reject)
      }),
    )
  } catch (error) {
    if ((error as MedusaError).type === MedusaError.Types.FORBIDDEN) {
      throw new HttpError("forbidden", `This needs a role with the policy ${resource}:${operation}`)
    }
    // Roles are read from the database, and its absence is a 503.
    if (!isUnavailable(error)) await requireDatabase(req)
    throw error
  }
}
