import { expect } from "vitest"
import type { CallRoute } from "../../support/routes"

export async function walk(call: CallRoute) {
  const [subject, meter, plan] = ["walk-credits", "walked-tokens", "walked-prepaid"]
  const terms = { currency: "usd", prepaid: true, spend_limit: 900, rates: [{ meter, unit_amount: 2 }] }
  await call("POST /plans", { name: plan, terms })
  await call("POST /subscriptions", { subject, plan })
  const { id } = await call("POST /credits", { subject, amount: 500, currency: "usd", idempotency_key: "a" })
  expect(await call("POST /credits/void", { credit_id: id, amount: 100 })).toMatchObject({ taken: 100 })
  expect(await call("GET /balance", { subject })).toMatchObject({ available: 400, credits: [{ id }] })
  await call("POST /plans/archive", { name: plan })
}
