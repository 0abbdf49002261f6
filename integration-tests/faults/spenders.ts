import { setTimeout as sleep } from "node:timers/promises"
import type { Host } from "../harness/host"
import { query } from "../harness/postgres"
import type { QuotaDecision } from "../../src/contracts/quotas"
import { Random } from "./random"

const SPENDERS = 2
const [SUBJECT, PLAN, METER] = ["prepaid-customer", "prepaid", "spent"]
/** A call costs 1. */
const TOP_UP = 5
const GIVE_UP_AFTER_MS = 10_000

/** Every figure but the first counts a broken promise. */
export type MoneyVerdict = {
  callsPaid: number
  /** Calls that the database allowed although the credits granted by then were spent. */
  overspent: number
  /** Allowed calls that are not in the log, and calls that are there twice. */
  callsMiscounted: number
  /** How far `getBalance` is from the acknowledged top-ups less the rows of the log. */
  balanceOffBy: number
}

/** A prepaid customer that runs out again and again, and is topped up each time. Every request is retried. */
export class Spenders {
  private readonly allowed = new Set<number>()
  /** Calls whose commit may have gone unanswered. Such a decision stands, and may count only later. */
  private readonly inDoubt = new Set<number>()
  private readonly topUps = new Set<number>()
  private calls = 0
  private state: "running" | "finishing" | "aborted" = "running"
  private readonly random: Random
  private readonly running: Promise<unknown>

  constructor(
    seed: number,
    private readonly hosts: () => Host[],
  ) {
    this.random = new Random(`${seed}/spenders`)
    this.running = this.subscribe().then(() =>
      Promise.all(Array.from({ length: SPENDERS }, () => this.spend())),
    )
  }

  async stop(how: "finishing" | "aborted"): Promise<void> {
    this.state = how
    await this.running
  }

  async verdict(databaseUrl: string): Promise<MoneyVerdict> {
    const rows = await query(
      databaseUrl,
      `select (properties::json ->> 'serial')::int as serial,
         (select coalesce(sum(amount), 0)::int from usage_credit where effective_ms <= occurred_ms) as granted
       from usage_log where meter_id = usage_meter_id($1) order by occurred_ms`,
      [METER],
    )
    const logged = new Set(rows.map(({ serial }) => serial))
    const certain = rows.filter(({ serial }) => !this.inDoubt.has(serial))
    const { body } = await this.hosts()[0].request("GET", `/admin/usage/balance?subject=${SUBJECT}`)
    return {
      callsPaid: rows.length,
      overspent: certain.filter(({ granted }, index) => index >= granted).length,
      callsMiscounted: this.allowed.difference(logged).size + rows.length - logged.size,
      balanceOffBy: body.available - (this.topUps.size * TOP_UP - rows.length),
    }
  }

  private async subscribe(): Promise<void> {
    const terms = { currency: "usd", prepaid: true, rates: [{ meter: METER, unitAmount: 1 }] }
    await this.post("/plans", { name: PLAN, terms })
    await this.post("/subscriptions", { subject: SUBJECT, plan: PLAN })
  }

  private async spend(): Promise<void> {
    while (this.state === "running") {
      const serial = ++this.calls
      const topUp = this.topUps.size
      const call = {
        subject: SUBJECT,
        meter: METER,
        quantity: 1,
        properties: { serial },
        idempotencyKey: `${serial}`,
      }
      const decision = await this.post<QuotaDecision>("/consume", call, () => this.inDoubt.add(serial))
      if (decision?.degraded) this.inDoubt.add(serial)
      else if (decision?.allowed) this.allowed.add(serial)
      if (decision?.reason === "insufficient_credit") {
        // Both spenders may send the same top-up, which must be granted once.
        await this.post("/credits", {
          subject: SUBJECT,
          amount: TOP_UP,
          currency: "usd",
          idempotencyKey: `${topUp}`,
        })
        this.topUps.add(topUp)
      }
      await sleep(100 + this.random.below(200))
    }
  }

  private async post<Answer>(path: string, body: object, onRetry?: () => void): Promise<Answer | null> {
    while (this.state !== "aborted") {
      const answer = await Promise.race([
        this.random
          .pick(this.hosts())
          ?.request("POST", `/admin/usage${path}`, body)
          .catch(() => null),
        sleep(GIVE_UP_AFTER_MS, null, { ref: false }),
      ])
      if (answer && answer.status < 300) return answer.body
      if (answer && answer.status < 500) throw new Error(`POST ${path}: ${JSON.stringify(answer.body)}`)
      onRetry?.()
      await sleep(200)
    }
    return null
  }
}
