import { definePolicies } from "@medusajs/framework/utils"
import { PERMISSIONS, RESOURCE } from "../http/auth/permissions"

/** Only Medusa 2.21 loads this file, so that its roles can be given these policies. */
export const usagePolicies = definePolicies(
  Object.entries(PERMISSIONS).map(([operation, description]) => ({
    name: `${RESOURCE}:${operation}`,
    resource: RESOURCE,
    operation,
    description,
  })),
)
