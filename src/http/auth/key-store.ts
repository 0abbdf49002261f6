import type { MedusaContainer } from "@medusajs/framework/types"
import { ContainerRegistrationKeys, Modules } from "@medusajs/framework/utils"
import { messageOf } from "../../core/errors"
import { AUTH_DEADLINE_MS, databaseUnavailable } from "./deadline"
import type { KeyStore } from "./secret-keys"

// A key may be revoked as of a later time. `updated_at` is the clock of the process that revoked it,
// which may be ahead of ours.
const STILL_VALID = `
  select id from api_key
  where id = any(?) and deleted_at is null and (revoked_at is null or revoked_at > greatest(?, updated_at))`

export function createKeyStore(container: MedusaContainer): KeyStore {
  const database = container.resolve(ContainerRegistrationKeys.PG_CONNECTION)
  const logger = container.resolve(ContainerRegistrationKeys.LOGGER)
  const apiKeys = container.resolve(Modules.API_KEY)

  const unavailable = (error: unknown): never => {
    logger.warn(`medusa-usage cannot check API keys: ${messageOf(error)}`)
    throw databaseUnavailable()
  }

  return {
    async verify(token) {
      const key = await apiKeys.authenticate(token).catch(unavailable)
      return key ? { id: key.id, createdBy: key.created_by } : null
    },
    async stillValid(ids) {
      // On a timeout knex discards the connection, so a silent one is not asked again.
      const { rows } = await database
        .raw<{ rows: { id: string }[] }>(STILL_VALID, [ids, new Date()])
        .timeout(AUTH_DEADLINE_MS)
        .catch(unavailable)
      return new Set(rows.map((row) => row.id))
    },
  }
}
