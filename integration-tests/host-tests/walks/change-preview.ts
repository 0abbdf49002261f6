import { expect } from "vitest"
import type { CallRoute } from "../../support/routes"

export async function walk(call: CallRoute) {
  const subject = "walk-change-preview"
  const overrides = { currency: "usd", baseAmount: 700, baseTiming: "advance" }
  const preview = await call("POST /subscriptions/preview", { subject, plan: "pro", overrides })
  expect(preview).toMatchObject({
    billedAtOnce: [{ kind: "advance", total: 700 }],
    nextBase: { amount: 700 },
  })
}
