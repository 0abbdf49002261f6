import { LRUCache } from "lru-cache"
import type { Purse } from "../../../core/credits/purse"
import type { KeyedEvent } from "../../../core/events/event"
import { emptyCounter, pairId, quotaWindow, raise } from "../../../core/quotas/quota"
import type { Account, Pair } from "../../../core/quotas/quota"
import type { Terms } from "../../../core/rating/terms"
import { bytesOf, eventBytes, QUEUE_BYTES } from "../context/memory"
import type { PlanCatalogue } from "../plans/catalogue"
import type { MoneyAccount } from "./accounts"
import { noteTaken } from "./claims"
import type { Claim, Hold, KeyedEventFacts, Outcome, Taken } from "./claims"

const MOST_REMEMBERED = 50_000
/** A quota or a counter of an account. */
const PART_BYTES = 200

/** A rate of a purse's terms, with its total and its amount. */
const RATE_BYTES = 500

/** `version` says what the purse follows from, and is null once it may differ from what the database holds. */
export type SeenPurse = { subject: string; purse: Purse; version: string | null; onFailure: "allow" | "deny" }

/** Each cache has half the room of a queue. */
function cache<Value extends object>(sizeOf: (value: Value) => number): LRUCache<string, Value> {
  return new LRUCache<string, Value>({
    max: MOST_REMEMBERED,
    maxSize: Math.floor(QUEUE_BYTES / 2),
    sizeCalculation: (value, key) => sizeOf(value) + 2 * key.length,
  })
}

function deniesSpending({ prepaid, spendLimit, onFailure, rates }: Partial<Terms>, meter: string): boolean {
  const denies = prepaid ? onFailure !== "allow" : spendLimit !== undefined && onFailure === "deny"
  // A trial's terms may leave the rates to its plan.
  return denies && (rates?.some((rate) => rate.meter === meter) ?? true)
}

/** What this process last saw of each account, to decide from while the database is unreachable. */
export class LastSeen {
  private readonly accounts = cache<MoneyAccount>(
    (account) => eventBytes(account) + PART_BYTES * (account.quotas.length + account.counters.length),
  )
  private readonly events = cache<KeyedEventFacts>(eventBytes)
  private readonly holdsByKey = cache<Hold>(({ uses }) => bytesOf(uses))
  private readonly holdsById = cache<Hold>(({ uses }) => bytesOf(uses))
  private readonly purses = cache<SeenPurse>(
    ({ purse }) => RATE_BYTES * (4 + (purse.budget.period.terms.rates?.length ?? 0)),
  )
  readonly taken: Taken = { events: this.events, holds: this.holdsByKey }

  constructor(private readonly plans: PlanCatalogue) {}

  remember(account: Account): void {
    this.accounts.set(pairId(account), account)
  }

  /** For an account read without the lock, which a decision made meanwhile may have overtaken. */
  rememberUnlessOlder(account: Account): void {
    const isOlder = this.accounts
      .peek(pairId(account))
      ?.counters.some(({ per, from, used }) =>
        account.counters.some((read) => read.per === per && read.from === from && read.used < used),
      )
    if (!isOlder) this.remember(account)
  }

  purse(subject: string): SeenPurse | undefined {
    return this.purses.get(subject)
  }

  rememberPurse(seen: SeenPurse): void {
    this.purses.set(seen.subject, seen)
  }

  /** A copy to decide from. A period that has ended says nothing of the next one. */
  purseOffline(subject: string, now: number): Purse | undefined {
    const purse = this.purses.get(subject)?.purse
    return purse && now < purse.budget.period.to ? purse.copy(now) : undefined
  }

  /** Takes the place of the subject's purse, and is not trusted once the database is back. */
  changePurse(subject: string, purse: Purse): void {
    const seen = this.purses.get(subject)
    if (seen) this.purses.set(subject, { ...seen, purse, version: null })
  }

  /** Then usage on any other meter may bear on a decision for this one. */
  mayHaveMoney(pair: Pair): boolean {
    const account = this.accounts.peek(pairId(pair))
    return !account || account.money !== undefined
  }

  hold(reservationId: string): Hold | undefined {
    return this.holdsById.get(reservationId)
  }

  rememberOutcome(claim: Claim, outcome: Outcome): void {
    noteTaken(this.taken, claim, outcome)
    if (outcome.hold) this.holdsById.set(outcome.hold.id, outcome.hold)
  }

  /** A subject never seen is taken to have the default terms, and nothing used. */
  account({ subject, meter }: Pair, now: number): Account {
    const account = this.accounts.get(pairId({ subject, meter })) ?? this.unknown(subject, meter)
    // The subject may have subscribed since, through another process.
    account.lacksPlan = false
    account.counters = [...new Set(account.quotas.map(({ per }) => per))].map((per) => {
      const seen = account.counters.find((counter) => counter.per === per)
      if (seen && now < seen.to) return seen
      // The next period's end is not known here, so it is taken to be as long as the last.
      const period = seen ? { from: seen.to, to: now + seen.to - seen.from } : null
      return emptyCounter(per, quotaWindow(per, now, period, account.timeZone))
    })
    return account
  }

  /** Any plan may be that of a subject never seen, so any plan's `onFailure: "deny"` holds for it. */
  denies(pair: Pair): boolean {
    const quotas = this.accounts.get(pairId(pair))?.quotas ?? this.plans.lastRead.allQuotas
    if (quotas.some(({ meter, onFailure }) => meter === pair.meter && onFailure === "deny")) return true
    const seen = this.purses.get(pair.subject)
    if (seen) return seen.onFailure === "deny" && seen.purse.guards(pair.meter)
    return (
      this.mayHaveMoney(pair) &&
      this.plans.lastRead.allTerms.some((terms) => deniesSpending(terms, pair.meter))
    )
  }

  settle(reservationId: string, events: KeyedEvent[], now: number): void {
    const hold = this.holdsById.get(reservationId)
    if (hold?.settled) return
    if (hold) hold.settled = true
    for (const use of hold?.uses ?? []) {
      const account = this.accounts.get(pairId(use))
      if (account) account.reserved = Math.max(0, account.reserved - use.quantity)
    }
    for (const event of events) {
      const account = this.accounts.get(pairId(event))
      if (account) raise(account, Math.max(0, event.quantity))
    }
    const subject = hold?.subject ?? events[0]?.subject
    const purse = subject === undefined ? undefined : this.purseOffline(subject, now)
    if (!purse) return
    purse.settle(
      hold?.uses ?? [],
      events.filter((event) => event.subject === subject),
      now,
    )
    this.changePurse(subject!, purse)
  }

  forget(subject: string): void {
    for (const cache of [this.accounts, this.events, this.holdsByKey, this.holdsById, this.purses]) {
      for (const [key, value] of [...cache.entries()]) if (value.subject === subject) cache.delete(key)
    }
  }

  private unknown(subject: string, meter: string): Account {
    const quotas = this.plans.lastRead.defaultQuotas.filter((quota) => quota.meter === meter)
    return { subject, meter, quotas, counters: [], reserved: 0 }
  }
}
