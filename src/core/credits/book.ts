import { idOf } from "../events/key"
import { contains, iso, isoOrNull } from "../time"
import type { Window } from "../time"
import type { CreditLine } from "./draws"
import type { Offer } from "./offers"

export function creditIdOf(subject: string, idempotencyKey: string): string {
  return idOf("ucrd", subject, idempotencyKey)
}

/** A credit that was granted, or that came with a period. `currency` is in lower case. */
export type CreditEntry = {
  id: string
  source: "granted" | "included"
  amount: number
  currency: string
  paid: boolean
  grantedAt: number
  effectiveAt: number
  expiresAt: number | null
  /** Each takes back that much, or else what is left at its time. */
  voids: { at: number; amount: number }[]
  /** The included credits of the same cycle before this one. What they drew comes off its amount. */
  follows?: string[]
}

/** What a period drew on a credit. A subject's periods are told apart by their starts. */
export type Draw = { creditId: string; periodFrom: number; amount: number }

/** The last four add up to `amount`. */
export type CreditParts = {
  amount: number
  drawn: number
  expired: number
  voided: number
  remaining: number
}

export function validityOf({ effectiveAt, expiresAt }: CreditEntry): Window {
  return { from: effectiveAt, to: expiresAt ?? Infinity }
}

function voidedBy({ voids }: CreditEntry, instant: number): number {
  return voids.reduce((total, { at, amount }) => (at <= instant ? total + amount : total), 0)
}

/** One subject's credits, the oldest first, and what each of its periods has drawn on them. */
export class CreditBook {
  /** By credit, and then by the start of the period. */
  private readonly draws = new Map<string, Map<number, number>>()

  constructor(
    readonly credits: CreditEntry[],
    draws: Draw[],
  ) {
    for (const { creditId, periodFrom, amount } of draws)
      this.draws.getOrInsert(creditId, new Map()).set(periodFrom, amount)
  }

  /** Those that are valid at some time in `window`. */
  creditsIn(window: Window, currency: string): CreditEntry[] {
    return this.credits.filter((credit) => {
      const { from, to } = validityOf(credit)
      return credit.currency === currency.toLowerCase() && from < window.to && to > window.from
    })
  }

  validAt(instant: number, currency: string): CreditEntry[] {
    return this.creditsIn({ from: instant, to: instant + 1 }, currency)
  }

  offersTo(period: Window, currency: string): Offer[] {
    return this.creditsIn(period, currency).flatMap((credit) => {
      const left = this.amountOf(credit) - this.drawn(credit.id, (from) => from < period.from)
      const later = this.drawn(credit.id, (from) => from > period.from)
      const offerAt = (instant: number): number =>
        Math.max(0, left - Math.max(later, voidedBy(credit, instant)))
      const inside = [...new Set(credit.voids.map(({ at }) => at))].filter(
        (at) => contains(period, at) && at > period.from,
      )
      // A spent credit stays on offer where it cuts the period, so that no other period's draws move the cuts.
      const cuts = inside.length > 0 || credit.effectiveAt > period.from || validityOf(credit).to < period.to
      if (!cuts && left <= voidedBy(credit, period.from)) return []
      return {
        creditId: credit.id,
        amount: offerAt(period.from),
        effectiveAt: iso(credit.effectiveAt),
        expiresAt: isoOrNull(credit.expiresAt),
        paid: credit.paid,
        voids: inside.map((at) => ({ at: iso(at), amount: offerAt(at - 1) - offerAt(at) })),
      }
    })
  }

  /** Takes `lines` as all that the period draws, in place of what its results drew. */
  redraw({ from }: Window, lines: CreditLine[]): void {
    for (const byPeriod of this.draws.values()) byPeriod.delete(from)
    for (const { creditId, amount } of lines) this.draws.getOrInsert(creditId, new Map()).set(from, -amount)
  }

  partsOf(credit: CreditEntry, now: number): CreditParts {
    const drawn = this.drawn(credit.id)
    const amount = Math.max(this.amountOf(credit), drawn)
    const { to } = validityOf(credit)
    const voided = Math.min(voidedBy(credit, Math.min(now, to - 1)), amount - drawn)
    const left = amount - drawn - voided
    return { amount, drawn, expired: now < to ? 0 : left, voided, remaining: now < to ? left : 0 }
  }

  private amountOf({ amount, follows = [] }: CreditEntry): number {
    return Math.max(
      0,
      follows.reduce((rest, id) => rest - this.drawn(id), amount),
    )
  }

  private drawn(creditId: string, counts: (periodFrom: number) => boolean = () => true): number {
    let total = 0
    for (const [from, amount] of this.draws.get(creditId) ?? []) if (counts(from)) total += amount
    return total
  }
}
