import { OPTIONS } from "../options"
import type { Stage } from "../stage"
import { CUSTOMERS } from "../traffic"

const terms = {
  ...OPTIONS.plans.starter,
  minimumAmount: undefined,
  baseAmount: 4_900,
  included: { amount: 1_000 },
}

/** Fills the pages that the other scenes leave empty: a plan with two versions, limits, a free credit and keys. */
export async function runTheBusiness(stage: Stage): Promise<void> {
  const plan = "team"
  await stage.post("/usage/plans", { name: plan, terms })
  await stage.post("/usage/subscriptions", { subject: "team_harbor", plan })
  await stage.post("/usage/plans", { name: plan, terms: { ...terms, baseAmount: 5_900 }, existing: "keep" })
  await stage.post("/usage/subscriptions", { subject: "team_iris", plan })

  const subject = CUSTOMERS[0].id
  await stage.post("/usage/credits", { subject, amount: 5_000, currency: "usd", idempotencyKey: "apology-1" })
  await stage.post("/usage/limits", {
    subject,
    spendLimit: 100_000,
    quotas: [{ meter: "api_requests", limit: 800_000 }],
  })

  await stage.post("/usage/producer-keys", { title: "API gateway", can: ["record", "decide"] })
  await stage.post("/usage/producer-keys", { title: "SMS worker", can: ["record"], meters: ["sms"] })
}
