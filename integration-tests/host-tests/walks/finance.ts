import { expect } from "vitest"
import type { CallRoute } from "../../support/routes"

export async function walk(call: CallRoute) {
  const [subject, meter] = ["walk-finance", "financed"]
  await call("POST /plans", {
    name: subject,
    terms: { currency: "chf", baseAmount: 700, baseTiming: "advance", rates: [{ meter, unitAmount: 2 }] },
  })
  await call("POST /subscriptions", { subject, plan: subject })
  await call("POST /consume", { subject, meter, quantity: 3, properties: { project: "a" } })
  const { period } = await call("GET /subject", { subject })
  const { groups } = await call("GET /periods/{id}/cost", { id: period.id, property: "project" })
  expect(groups).toEqual([{ value: "a", amount: 6 }])
  expect((await call("GET /revenue", {})).totals).toContainEqual({ currency: "chf", amount: 700 })
}
