import { expect } from "vitest"
import type { CallRoute } from "../../support/routes"

export async function walk(call: CallRoute) {
  const [name, subject, meter] = ["walked/plan", "walk-plans", "walked"]
  await call("POST /plans", {
    name,
    terms: { currency: "usd", base_amount: 100, quotas: [{ meter, limit: 1 }] },
  })
  await call("POST /subscriptions", { subject, plan: name })
  expect((await call("GET /plans", {})).plans).toContainEqual(
    expect.objectContaining({ name, subscribers: 1 }),
  )
  expect((await call("GET /plans/subscribers", { plan: name, version: 1 })).subscribers).toMatchObject([
    { subject },
  ])
  await call("POST /limits", { subject, quotas: [{ meter, limit: 2, on_failure: "deny" }] })
  await call("POST /grants", { subject, meter, quantity: 5, idempotencyKey: "walked" })
  const { quotas } = await call("POST /grants/revoke", { subject, meter, idempotencyKey: "walked" })
  expect(quotas).toMatchObject([{ limit: 2 }])
  expect((await call("POST /plans/archive", { name })).plan.archived).toBe(true)
}
