import type { QuotaDecision, Reservation } from "../../../contracts/quotas"
import { repeatStatus } from "../../../core/events/event"
import type { KeyedEvent } from "../../../core/events/event"
import { decisionOf, judge, judgeRepeat, raise } from "../../../core/quotas/quota"
import type { Account, Pair, Verdict } from "../../../core/quotas/quota"
import { contains, iso } from "../../../core/time"

/** A call that takes allowance: `consume` with its event, or `reserve` with its hold. */
export type Claim = Pair & {
  quantity: number
  /** The key that a repeat would have, or null when the call has no identity. */
  key: string | null
} & ({ event: KeyedEvent } | { id: string; ttlMs: number })

export type Hold = Pair & {
  id: string
  key: string | null
  quantity: number
  expiresAt: number
  settled: boolean
}

/** What earlier claims took, by key. */
export type Taken = {
  events: { get(key: string): KeyedEventFacts | undefined; set(key: string, event: KeyedEventFacts): unknown }
  holds: { get(key: string): Hold | undefined; set(key: string, hold: Hold): unknown }
  /** Keys whose events were erased. The log would drop a repeat, so allowing it would give it away. */
  erased?: Set<string>
}
export type KeyedEventFacts = Pick<KeyedEvent, "meter" | "subject" | "quantity" | "properties" | "occurredAt">

export type Answer = QuotaDecision & Partial<Reservation>

/** `event` and `hold` are what must now be stored for the answer to be true. */
export type Outcome = { answer: Answer; event?: KeyedEvent; hold?: Hold }

/** Decides one claim and moves the account on. The same rule serves under the database's lock and without it. */
export function decide(claim: Claim, account: Account, taken: Taken, now: number): Outcome {
  const { subject, meter, quantity, key } = claim
  const answer = (verdict: Verdict): Answer => decisionOf(account, verdict, quantity)

  if ("event" in claim) {
    const first = key === null ? undefined : taken.events.get(key)
    const isSame =
      first !== undefined &&
      repeatStatus(claim.event, first) === "duplicate" &&
      account.counters.every((counter) => contains(counter, first.occurredAt))
    const verdict =
      first || taken.erased?.has(claim.event.key) ? judgeRepeat(account, isSame) : judge(account, quantity)
    if (verdict.reason) return { answer: answer(verdict) }
    if (first) return { answer: decisionOf(account, verdict, quantity, key) }
    const event = { ...claim.event, occurredAt: now, acceptedAt: now }
    raise(account, quantity)
    return { answer: decisionOf(account, verdict, quantity, event.key), event }
  }

  // A key whose reservation is over is refused: its work would be done again and never counted.
  const first = key === null ? undefined : taken.holds.get(key)
  const verdict = first
    ? judgeRepeat(account, first.quantity === quantity && !first.settled && now < first.expiresAt)
    : judge(account, quantity)
  if (verdict.reason) return { answer: answer(verdict) }
  const hold = first ?? {
    subject,
    meter,
    id: claim.id,
    key,
    quantity,
    expiresAt: now + claim.ttlMs,
    settled: false,
  }
  if (!first) account.reserved += quantity
  return {
    answer: { ...answer(verdict), reservationId: hold.id, expiresAt: iso(hold.expiresAt) },
    hold: first ? undefined : hold,
  }
}

export function noteTaken(taken: Taken, { key }: Claim, { event, hold }: Outcome): void {
  if (key === null) return
  if (hold) taken.holds.set(key, hold)
  if (event) {
    const { meter, subject, quantity, properties, occurredAt } = event
    taken.events.set(key, { meter, subject, quantity, properties, occurredAt })
  }
}
