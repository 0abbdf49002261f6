import { expect } from "vitest"
import { verifyEvidence } from "../../src/core/evidence/verify"
import type { UsageModuleService } from "../../src/modules/usage/service"
import { evidenceLines, periodsOf, use } from "./billing-support"
import type { Ledger } from "./harness"

/** A day of 2026, such as "04-16", or a whole date. */
export const on = (day: string) => new Date(day.length === 5 ? `2026-${day}` : day).toISOString()

/** One subject's life, in which each step first moves the database's clock to its day. */
export function lifeOf(ledger: Ledger & { usage: UsageModuleService }, subject: string) {
  const at = async (day: string) => {
    await ledger.setClock(on(day))
    return ledger.usage
  }
  let events = 0
  return {
    subject,
    at,
    subscribe: async (day: string, plan: string, more = {}) =>
      (await at(day)).subscribe({ subject, plan, ...more }),
    switchTo: async (day: string, plan: string, more = {}) =>
      (await at(day)).subscribe({ subject, plan, effective: "now", ...more }),
    cancel: async (day: string, more = {}) =>
      (await at(day)).cancelSubscription({ subject, effective: "now", ...more }),
    use: (day: string, quantity: number, more = {}) =>
      use(ledger.usage, subject, quantity, on(day), { idempotencyKey: `${++events}`, ...more }),

    /** Runs the job, checks that every period verifies here and offline, and lists the results' amounts. */
    async bills(day: string) {
      const usage = await at(day)
      expect((await usage.runBilling()).failed).toEqual([])
      const bills: string[] = []
      for (const { id, closedAt } of await periodsOf(usage, subject)) {
        const { results } = await usage.getPeriod(id)
        if (closedAt)
          expect(await usage.verifyPeriod(id)).toMatchObject({ problems: [], settled: true, outstanding: 0 })
        if (results.length > 0)
          expect((await verifyEvidence(await evidenceLines(usage, id))).problems).toEqual([])
        for (const { from, to, revision, lines } of results) {
          const kind = revision === 0 ? "" : revision < 0 ? " in advance" : " adjusted"
          const amounts = lines
            .filter(({ amount }) => amount !== 0)
            .map(({ type, amount }) => ` ${type} ${amount}`)
          bills.push(`${from.slice(5, 10)} ${to.slice(5, 10)}${kind}:${amounts.join(",")}`)
        }
      }
      return bills
    },
  }
}
