import type { Balance } from "../../src/contracts/credits"
import type { QuotaDecision } from "../../src/contracts/quotas"
import { formatMoney } from "../../src/core/money"
import { heading, type Stage, table } from "../stage"

const subject = "cus_prepaid"
const money = (amount: number) => formatMoney(amount, "usd")

const terms = {
  currency: "usd",
  prepaid: true,
  rates: [
    { meter: "input_tokens", unitAmount: 300, perUnits: 1_000_000 },
    { meter: "output_tokens", unitAmount: 1_500, perUnits: 1_000_000 },
  ],
}

/** 13.5 cents. */
const completion = {
  subject,
  events: [
    { meter: "input_tokens", quantity: 25_000 },
    { meter: "output_tokens", quantity: 4_000 },
  ],
}

export async function runOutAndTopUp(stage: Stage): Promise<void> {
  heading("6. A prepaid customer runs out, tops up and goes on")
  await stage.post("/usage/plans", { name: "pay-as-you-go", terms })
  await stage.post("/usage/subscriptions", { subject, plan: "pay-as-you-go" })

  const rows = [["after", "allowed", "refused", "available", "reason"]]
  async function look(after: string, decisions: QuotaDecision[] = []): Promise<void> {
    const { available } = await stage.get<Balance>("/usage/balance", { subject })
    const refused = decisions.filter(({ allowed }) => !allowed)
    const counts = [decisions.length - refused.length, refused.length].map(String)
    rows.push([after, ...counts, money(available), refused[0]?.reason ?? ""])
  }
  async function buy(amount: number, idempotencyKey: string): Promise<void> {
    await stage.post("/usage/credits", { subject, amount, currency: "usd", paid: true, idempotencyKey })
    await look(`buying ${money(amount)}`)
  }
  async function call(times: number): Promise<void> {
    const calls = Array.from({ length: times }, () => stage.post<QuotaDecision>("/usage/consume", completion))
    await look(`${times} calls at once`, await Promise.all(calls))
  }

  await buy(200, "order-1")
  await call(20)
  await buy(500, "order-2")
  await call(10)
  table(rows)
}
