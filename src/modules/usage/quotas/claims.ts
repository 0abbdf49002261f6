import type { QuotaDecision, Reservation } from "../../../contracts/quotas"
import type { Purse, Quote } from "../../../core/credits/purse"
import type { Use } from "../../../core/credits/running-cost"
import { repeatStatus } from "../../../core/events/event"
import type { KeyedEvent } from "../../../core/events/event"
import { decisionOf, judgeAll, judgeRepeat, raise } from "../../../core/quotas/quota"
import type { Account, Ask, Pair, Verdict } from "../../../core/quotas/quota"
import { contains, iso } from "../../../core/time"
import { withGrantTime } from "./held-usage"

/** What a call asks for: one subject's usage on one meter or several, all or none. */
export type Question = { subject: string; uses: (Use & Pair)[] }

/** A call that takes allowance: `consume` with its events, or `reserve` with its hold. */
export type Claim = Question & {
  /** The key that a repeat would have, or null when the call has no identity. */
  key: string | null
} & ({ events: KeyedEvent[] } | { id: string; ttlMs: number })

export type Hold = Question & { id: string; key: string | null; expiresAt: number; settled: boolean }

/** What earlier claims took, by key. */
export type Taken = {
  events: { get(key: string): KeyedEventFacts | undefined; set(key: string, event: KeyedEventFacts): unknown }
  holds: { get(key: string): Hold | undefined; set(key: string, hold: Hold): unknown }
  /** Keys whose events were erased. The log would drop a repeat, so allowing it would give it away. */
  erased?: Set<string>
}
export type KeyedEventFacts = Pick<KeyedEvent, "meter" | "subject" | "quantity" | "properties" | "occurredAt">

export type Answer = QuotaDecision & Partial<Reservation>

/** `events` and `hold` are what must now be stored for the answer to be true. */
export type Outcome = { answer: Answer; events?: KeyedEvent[]; hold?: Hold }

/** Where a call's subject stands: on each of its meters, and in money if it has credits or a spend limit. */
export type Position = { asks: Ask[]; purse: Purse | undefined; now: number }

/** One for each meter, with the quantities of its uses added up. */
export function asksOf({ uses }: Question, accountOf: (pair: Pair) => Account): Ask[] {
  const asks: Ask[] = []
  for (const use of uses) {
    const earlier = asks.find(({ account }) => account.meter === use.meter)
    if (earlier) earlier.quantity += use.quantity
    else asks.push({ account: accountOf(use), quantity: use.quantity })
  }
  return asks
}

/** Quotas come first, since more money would not help a call that one of them refuses. */
export function weigh(
  { uses }: Question,
  { asks, purse, now }: Position,
): { verdict: Verdict; quote?: Quote } {
  const verdict = judgeAll(asks)
  if (verdict.reason || !purse) return { verdict }
  const quote = purse.quote(uses, now)
  return { verdict: { ...verdict, reason: quote.reason }, quote }
}

export function answerOf({ asks, purse }: Position, verdict: Verdict, key: string | null = null): Answer {
  const decision = decisionOf(asks, verdict, key)
  return purse ? Object.assign(decision, purse.funds()) : decision
}

function decideEvents(claim: Claim & { events: KeyedEvent[] }, position: Position, taken: Taken): Outcome {
  const { asks, purse, now } = position
  if (claim.key !== null && claim.events.some(({ key }) => taken.events.get(key) || taken.erased?.has(key))) {
    const isSame = claim.events.every((event) => {
      const first = taken.events.get(event.key)
      return (
        first !== undefined &&
        repeatStatus(event, first) === "duplicate" &&
        asks.every(({ account }) => account.counters.every((counter) => contains(counter, first.occurredAt)))
      )
    })
    return { answer: answerOf(position, judgeRepeat(asks, isSame), isSame ? claim.key : null) }
  }

  const { verdict, quote } = weigh(claim, position)
  if (verdict.reason) return { answer: answerOf(position, verdict) }
  for (const { account, quantity } of asks) raise(account, quantity)
  purse?.consume(quote!, now)
  const events = claim.events.map((event) => ({ ...event, occurredAt: now, acceptedAt: now }))
  return { answer: answerOf(position, verdict, events[0].key), events }
}

function holdsSame(hold: Hold, { uses }: Question): boolean {
  return (
    hold.uses.length === uses.length &&
    uses.every((use, index) => repeatStatus(use, hold.uses[index]) === "duplicate")
  )
}

/** Decides one claim and moves its position on. The same rule serves under the database's lock and without it. */
export function decide(claim: Claim, position: Position, taken: Taken): Outcome {
  if ("events" in claim) return decideEvents(claim, position, taken)
  const { subject, uses, id, key } = claim
  const { asks, purse, now } = position
  const granted = (verdict: Verdict, hold: Hold): Answer => ({
    ...answerOf(position, verdict),
    reservationId: hold.id,
    expiresAt: iso(hold.expiresAt),
  })

  const first = key === null ? undefined : taken.holds.get(key)
  if (first) {
    // A key whose reservation is over is refused: its work would be done again and never counted.
    const repeat = judgeRepeat(asks, holdsSame(first, claim) && !first.settled && now < first.expiresAt)
    return { answer: repeat.reason ? answerOf(position, repeat) : granted(repeat, first) }
  }

  const { verdict, quote } = weigh(claim, position)
  if (verdict.reason) return { answer: answerOf(position, verdict) }
  for (const { account, quantity } of asks) account.reserved += quantity
  purse?.hold(quote!)
  const hold = {
    subject,
    uses,
    id: withGrantTime(id, now),
    key,
    expiresAt: now + claim.ttlMs,
    settled: false,
  }
  return { answer: granted(verdict, hold), hold }
}

export function noteTaken(taken: Taken, { key }: Claim, { events = [], hold }: Outcome): void {
  if (key === null) return
  if (hold) taken.holds.set(key, hold)
  for (const { key, meter, subject, quantity, properties, occurredAt } of events)
    taken.events.set(key, { meter, subject, quantity, properties, occurredAt })
}
