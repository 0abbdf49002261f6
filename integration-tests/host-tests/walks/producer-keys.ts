import { expect } from "vitest"
import type { CallRoute } from "../../support/routes"

export async function walk(call: CallRoute) {
  const { token, ...key } = await call("POST /producer-keys", { title: "Gateway", can: ["record"] })
  expect(token).toMatch(/^uk_[0-9a-f]{64}$/)
  expect((await call("GET /producer-keys")).producerKeys).toEqual([key])
  expect((await call("POST /producer-keys/{id}/revoke", { id: key.id })).revokedAt).not.toBeNull()
}
