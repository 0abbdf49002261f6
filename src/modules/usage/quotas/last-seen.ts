import { LRUCache } from "lru-cache"
import type { KeyedEvent } from "../../../core/events/event"
import { emptyCounter, pairId, quotaWindow, raise } from "../../../core/quotas/quota"
import type { Account, Pair } from "../../../core/quotas/quota"
import { eventBytes, QUEUE_BYTES } from "../context/memory"
import type { PlanCatalogue } from "../plans/catalogue"
import { noteTaken } from "./claims"
import type { Claim, Hold, KeyedEventFacts, Outcome, Taken } from "./claims"

const MOST_REMEMBERED = 50_000
/** A quota or a counter of an account. */
const PART_BYTES = 200

/** The four caches share the room of two queues. Every value names a subject and a meter, as an event does. */
function cache<Value extends Pair>(bytesOf: (value: Value) => number = eventBytes): LRUCache<string, Value> {
  return new LRUCache<string, Value>({
    max: MOST_REMEMBERED,
    maxSize: Math.floor(QUEUE_BYTES / 2),
    sizeCalculation: (value, key) => bytesOf(value) + 2 * key.length,
  })
}

/** What this process last saw of each account, to decide from while the database is unreachable. */
export class LastSeen {
  private readonly accounts = cache<Account>(
    (account) => eventBytes(account) + PART_BYTES * (account.quotas.length + account.counters.length),
  )
  private readonly events = cache<KeyedEventFacts>()
  private readonly holdsByKey = cache<Hold>()
  private readonly holdsById = cache<Hold>()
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
    return quotas.some(({ meter, onFailure }) => meter === pair.meter && onFailure === "deny")
  }

  settle(reservationId: string, events: KeyedEvent[]): void {
    const hold = this.holdsById.get(reservationId)
    if (hold?.settled) return
    if (hold) {
      hold.settled = true
      const account = this.accounts.get(pairId(hold))
      if (account) account.reserved = Math.max(0, account.reserved - hold.quantity)
    }
    for (const event of events) {
      const account = this.accounts.get(pairId(event))
      if (account) raise(account, Math.max(0, event.quantity))
    }
  }

  forget(subject: string): void {
    for (const cache of [this.accounts, this.events, this.holdsByKey, this.holdsById]) {
      for (const [key, value] of [...cache.entries()]) if (value.subject === subject) cache.delete(key)
    }
  }

  private unknown(subject: string, meter: string): Account {
    const quotas = this.plans.lastRead.defaultQuotas.filter((quota) => quota.meter === meter)
    return { subject, meter, quotas, counters: [], reserved: 0 }
  }
}
