import { authenticate as medusaAuthenticate } from "@medusajs/framework/http"
import type { AuthenticatedMedusaRequest, MedusaRequest, MedusaResponse } from "@medusajs/framework/http"
import { ContainerRegistrationKeys } from "@medusajs/framework/utils"
import { PRODUCER_KEY_PREFIX } from "../../contracts/producers"
import type { ProducerKey } from "../../contracts/producers"
import { usageService } from "../../workflows/service-step"
import { withinDeadline } from "./deadline"
import { createKeyStore } from "./key-store"
import { SecretKeys } from "./secret-keys"

export const KEY_HEADER = "x-medusa-access-token"

// It sees no key here. "api-key" only keeps its advice to those who send one as a bearer token.
const asMedusaDoes = medusaAuthenticate("user", ["bearer", "session", "api-key"])
const despiteWrongKey = medusaAuthenticate("user", ["bearer", "session"])

/** Not `req.auth_context`: a host's middleware may set that for a customer. */
const admitted = new WeakSet<MedusaRequest>()
const producerKeys = new WeakMap<MedusaRequest, ProducerKey>()
const keysByDatabase = new WeakMap<object, SecretKeys>()

function secretKeys({ scope }: MedusaRequest): SecretKeys {
  const database = scope.resolve(ContainerRegistrationKeys.PG_CONNECTION)
  if (!keysByDatabase.has(database)) keysByDatabase.set(database, new SecretKeys(createKeyStore(scope)))
  return keysByDatabase.get(database)!
}

/** As Medusa reads Basic: the key itself or in base64, with or without the colon of an empty password. */
function tokenOf({ headers }: MedusaRequest): string | undefined {
  const [scheme, basic = ""] = (headers.authorization ?? "").split(" ")
  const offered = [String(headers[KEY_HEADER])]
  if (scheme.toLowerCase() === "basic") offered.push(basic, Buffer.from(basic, "base64").toString())
  const isKey = (text: string): boolean => text.startsWith("sk_") || text.startsWith(PRODUCER_KEY_PREFIX)
  return offered.find(isKey)?.replace(/:$/, "")
}

function admitAs(req: MedusaRequest, actorType: string, actorId: string): void {
  const authContext: AuthenticatedMedusaRequest["auth_context"] = {
    actor_id: actorId,
    actor_type: actorType,
    auth_identity_id: "",
    app_metadata: {},
    user_metadata: {},
  }
  admitted.add(Object.assign(req, { auth_context: authContext }))
}

async function admitKey(req: MedusaRequest, token: string): Promise<void> {
  if (token.startsWith(PRODUCER_KEY_PREFIX)) {
    const key = await withinDeadline(usageService(req.scope).authenticateProducerKey(token))
    if (!key) return
    producerKeys.set(req, key)
    admitAs(req, "usage-producer-key", key.id)
  } else {
    const key = await secretKeys(req).find(token)
    if (!key) return
    Object.assign(req, { secret_key_context: { created_by: key.createdBy } })
    admitAs(req, "api-key", key.id)
  }
}

/** Resolves to false once it has answered 401, and rejects when the database cannot tell. */
export async function authenticate(req: MedusaRequest, res: MedusaResponse): Promise<boolean> {
  if (admitted.has(req)) return true
  const token = tokenOf(req)
  // No key has other characters, and PostgreSQL would fail on U+0000.
  if (token && /^\w+$/.test(token)) await admitKey(req, token)
  if (!admitted.has(req)) await (token ? despiteWrongKey : asMedusaDoes)(req, res, () => admitted.add(req))
  return admitted.has(req)
}

/** The producer key that an authenticated request came with, if it did. */
export function producerKeyOf(req: MedusaRequest): ProducerKey | undefined {
  return producerKeys.get(req)
}

/** Medusa's own queries wait a minute or more for a database that is away. A key's check has just reached it. */
export async function requireDatabase(req: AuthenticatedMedusaRequest): Promise<void> {
  if (req.auth_context.actor_type !== "api-key") await secretKeys(req).check()
}
