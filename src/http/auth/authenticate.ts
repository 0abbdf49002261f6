import { authenticate as medusaAuthenticate } from "@medusajs/framework/http"
import type { AuthenticatedMedusaRequest, MedusaRequest, MedusaResponse } from "@medusajs/framework/http"
import { ContainerRegistrationKeys } from "@medusajs/framework/utils"
import { createKeyStore } from "./key-store"
import { SecretKeys } from "./secret-keys"

export const KEY_HEADER = "x-medusa-access-token"

// It sees no key here. "api-key" only keeps its advice to those who send one as a bearer token.
const asMedusaDoes = medusaAuthenticate("user", ["bearer", "session", "api-key"])
const despiteWrongKey = medusaAuthenticate("user", ["bearer", "session"])

/** Not `req.auth_context`: a host's middleware may set that for a customer. */
const admitted = new WeakSet<MedusaRequest>()
const keysByDatabase = new WeakMap<object, SecretKeys>()

function secretKeys({ scope }: MedusaRequest): SecretKeys {
  const database = scope.resolve(ContainerRegistrationKeys.PG_CONNECTION)
  if (!keysByDatabase.has(database)) keysByDatabase.set(database, new SecretKeys(createKeyStore(scope)))
  return keysByDatabase.get(database)!
}

/** As Medusa reads Basic: the key itself or in base64, with or without the colon of an empty password. */
function secretKeyOf({ headers }: MedusaRequest): string | undefined {
  const [scheme, basic = ""] = (headers.authorization ?? "").split(" ")
  const offered = [String(headers[KEY_HEADER])]
  if (scheme.toLowerCase() === "basic") offered.push(basic, Buffer.from(basic, "base64").toString())
  return offered.find((text) => text.startsWith("sk_"))?.replace(/:$/, "")
}

/** Resolves to false once it has answered 401, and rejects when the database cannot tell. */
export async function authenticate(req: MedusaRequest, res: MedusaResponse): Promise<boolean> {
  if (admitted.has(req)) return true

  const token = secretKeyOf(req)
  // No key of Medusa's has other characters, and PostgreSQL would fail on U+0000.
  const key = token && /^\w+$/.test(token) ? await secretKeys(req).find(token) : null
  if (key) {
    Object.assign(req, {
      auth_context: {
        actor_id: key.id,
        actor_type: "api-key",
        auth_identity_id: "",
        app_metadata: {},
        user_metadata: {},
      },
      secret_key_context: { created_by: key.createdBy },
    } satisfies Partial<AuthenticatedMedusaRequest> & Record<string, unknown>)
    admitted.add(req)
  } else {
    await (token ? despiteWrongKey : asMedusaDoes)(req, res, () => admitted.add(req))
  }
  return admitted.has(req)
}

/** Medusa's own queries wait a minute or more for a database that is away. A key's check has just reached it. */
export async function requireDatabase(req: AuthenticatedMedusaRequest): Promise<void> {
  if (req.auth_context.actor_type !== "api-key") await secretKeys(req).check()
}
