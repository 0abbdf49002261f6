import { z } from "zod"
import { instant } from "../output"
import { fraction, isLess } from "../rating/fraction"
import { aggregationOf } from "../rating/terms"
import { isoOfEdge } from "../time"
import { rateOf } from "./running-cost"
import type { RunningCost, Use } from "./running-cost"
import type { Budget } from "./standing"

export const SpendLimitState = z.object({
  currency: z.string(),
  limit: z.int(),
  spent: z.int(),
  reserved: z.int(),
  remaining: z.int().describe("`limit - spent - reserved`, and at least zero."),
  from: instant,
  resetsAt: instant,
})
export type SpendLimitState = z.infer<typeof SpendLimitState>

/** What a decision says of money, where its subject has credits or a spend limit. */
export const Funds = z.object({
  balance: z.object({ currency: z.string(), available: z.int() }).optional(),
  spendLimit: SpendLimitState.optional(),
})
export type Funds = z.infer<typeof Funds>

export const MONEY_REFUSALS = ["insufficient_credit", "spend_limit", "unpriced"] as const

/** A call as the purse has priced it. `after` is the cost with the call. */
export type Quote = { uses: Use[]; after: RunningCost; reason: (typeof MONEY_REFUSALS)[number] | null }

/** A budget while calls are decided against it. */
export class Purse {
  /** The log, and then the log with all pending usage. */
  private used: RunningCost
  private committed: RunningCost
  private latest: Budget

  constructor(
    private readonly opening: Budget,
    readonly spendLimit: number | null,
    private readonly pending: Use[],
    now: number,
  ) {
    this.latest = opening
    this.used = opening.used
    this.committed = opening.used.with(pending, now)
  }

  /** With the usage that has been allowed since the purse was opened. */
  get budget(): Budget {
    if (this.latest.used !== this.used) this.latest = { ...this.opening, used: this.used }
    return this.latest
  }

  copy(now: number): Purse {
    return new Purse(this.budget, this.spendLimit, [...this.pending], now)
  }

  /** Whether usage on `meter` can be refused for its cost. */
  guards(meter: string): boolean {
    const { terms } = this.opening.period
    if (!terms.prepaid && this.spendLimit === null) return false
    return (
      aggregationOf(terms, meter).aggregation === "sum" &&
      (terms.rates ?? []).some((rate) => rate.meter === meter)
    )
  }

  quote(uses: Use[], now: number): Quote {
    const after = this.committed.with(uses, now)
    return { uses, after, reason: this.refusal(uses, after, now) }
  }

  consume({ uses, after }: Quote, now: number): void {
    this.used = this.used === this.committed ? after : this.used.with(uses, now)
    this.committed = after
  }

  hold({ uses, after }: Quote): void {
    this.pending.push(...uses)
    this.committed = after
  }

  /** For a settlement that the database has not seen. */
  settle(held: Use[], uses: Use[], now: number): void {
    this.pending.push(...held.map((use) => ({ ...use, quantity: -use.quantity })))
    this.used = this.used.with(uses, now)
    this.committed = this.used.with(this.pending, now)
  }

  funds(): Funds {
    const { period, ceiling, spending, newestCredit } = this.opening
    const { currency, prepaid } = period.terms
    const funds: Funds = {}
    const [used, committed] = [this.used.cost.whole, this.committed.cost.whole]
    if (prepaid || newestCredit)
      funds.balance = {
        currency,
        available: prepaid ? ceiling - committed : Math.max(0, ceiling - committed),
      }
    if (this.spendLimit !== null) {
      funds.spendLimit = {
        currency,
        limit: this.spendLimit,
        spent: spending.earlier + used,
        reserved: committed - used,
        remaining: Math.max(0, this.spendLimit - spending.earlier - committed),
        from: isoOfEdge(spending.from),
        resetsAt: isoOfEdge(spending.to),
      }
    }
    return funds
  }

  private refusal(uses: Use[], { cost }: RunningCost, now: number): Quote["reason"] {
    const { period, ceiling, spending } = this.opening
    const { terms } = period
    if (terms.prepaid && uses.some((use) => rateOf(terms, use, now) < 0 && this.guards(use.meter)))
      return "unpriced"
    if (!isLess(this.committed.cost.exact, cost.exact)) return null
    const passes = (most: number): boolean => isLess(fraction(most), cost.exact)
    if (terms.prepaid && passes(ceiling)) return "insufficient_credit"
    return this.spendLimit !== null && passes(this.spendLimit - spending.earlier) ? "spend_limit" : null
  }
}
