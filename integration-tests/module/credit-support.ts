import { expect } from "vitest"
import type { UsageModuleService } from "../../src/modules/usage/service"
import type { Ledger } from "./harness"
import { lifeOf, on } from "./plan-life-support"

/** As `lifeOf`, with credits. Every look at the balance checks that each credit's parts add up. */
export function customerOf(ledger: Ledger & { usage: UsageModuleService }, subject: string) {
  const life = lifeOf(ledger, subject)
  let grants = 0
  const balance = async (day: string) => {
    const found = await (await life.at(day)).getBalance({ subject })
    for (const { amount, drawn, expired, voided, remaining } of found.credits)
      expect(drawn + expired + voided + remaining).toBe(amount)
    return found
  }
  return {
    ...life,
    balance,
    remaining: async (day: string) => (await balance(day)).credits.map(({ remaining }) => remaining),
    grant: async (
      day: string,
      amount: number,
      { until = "", ...more }: Record<string, unknown> & { until?: string } = {},
    ) =>
      (await life.at(day)).grantCredit({
        subject,
        amount,
        currency: "usd",
        idempotencyKey: `grant ${++grants}`,
        ...(until && { expiresAt: on(until) }),
        ...more,
      }),
    consume: (quantity: number, more = {}) =>
      ledger.usage.consume({ subject, meter: "api", quantity, ...more }),
  }
}
