import { contains } from "../time"
import type { Window } from "../time"
import { CreditBook, validityOf } from "./book"
import type { CreditEntry, Draw } from "./book"
import { replay } from "./replay"
import type { MeasuredPeriod } from "./replay"
import { rateOf, RunningCost } from "./running-cost"
import type { Use } from "./running-cost"
import type { CreditedPeriod } from "./stretches"

/** Usage that is held by a reservation, or that waits in a metered table's inbox. */
export type Pending = Use & { periodId: string | null }

/** `countsFrom` and `scheduledTo` are the window of its spend limit, which a change of plan does not restart. */
export type LivePeriod = MeasuredPeriod & { id: string; countsFrom: number; scheduledTo: number }

/** All that a subject's balance follows from. `periods` are those whose draws or costs have to be worked out. */
export type Records = {
  now: number
  currency: string | null
  credits: CreditEntry[]
  draws: Draw[]
  periods: LivePeriod[]
}

/** Where a subject's running period stands. While `valid` lasts, further usage changes only `used`. */
export type Budget = {
  period: CreditedPeriod & { id: string }
  used: RunningCost
  /** The cost up to which credits pay for the period. */
  ceiling: number
  /** The window of the spend limit, and what the periods before this one cost in it. */
  spending: Window & { earlier: number }
  newestCredit: { id: string; amount: number } | null
  valid: Window
}

export type Standing = { book: CreditBook; available: number; budget: Budget | null }

/** Held usage is billed in the period that granted the hold, at its last instant. */
function withHolds(period: LivePeriod, holds: Pending[]): LivePeriod {
  const own = holds.filter(({ periodId }) => periodId === period.id)
  if (own.length === 0) return period
  const last = period.stretches.at(-1)!
  const totals = [...last.totals]
  for (const hold of own) {
    const rate = rateOf(period.terms, hold, period.to - 1)
    if (rate >= 0) totals[rate] += BigInt(hold.quantity)
  }
  return { ...period, stretches: period.stretches.with(-1, { ...last, totals }) }
}

/** Splits pending usage into that of the running period, and the holds that outlast an earlier one. */
export function byPeriod(pending: Pending[], runningId?: string): { own: Pending[]; earlier: Pending[] } {
  const isOwn = ({ periodId }: Pending): boolean => periodId === null || periodId === runningId
  return { own: pending.filter(isOwn), earlier: pending.filter((one) => !isOwn(one)) }
}

/** Until when time alone changes nothing. Without a running period, one may begin at any moment. */
export function nextChangeOf({ now, credits, periods }: Records): number {
  const end = periods.find((period) => contains(period, now))?.to ?? now
  return credits
    .flatMap((credit) => Object.values(validityOf(credit)))
    .reduce((soonest, at) => (at > now && at < soonest ? at : soonest), end)
}

/** Draws for every period in order of time, as if `earlierHolds` had been settled. */
export function standingOf(records: Records, earlierHolds: Pending[]): Standing {
  const { now, currency, credits, periods } = records
  const book = new CreditBook(credits, records.draws)
  const replayed = periods.map((period) => ({
    period,
    ...replay(book, withHolds(period, earlierHolds), now),
  }))
  const valid = currency === null ? [] : book.validAt(now, currency)
  const left = valid.reduce((total, credit) => total + book.partsOf(credit, now).remaining, 0)

  const running = replayed.find(({ period }) => contains(period, now))
  if (!running) return { book, available: left, budget: null }

  const { id, from, to, terms, inputs, countsFrom, scheduledTo } = running.period
  const period = { id, from, to, terms, inputs }
  const available = left - (terms.prepaid ? running.uncovered : 0)
  const earlier = replayed
    .filter((one) => one.period.from >= countsFrom && one.period.from < from)
    .filter((one) => one.period.terms.currency.toLowerCase() === currency)
    .reduce((total, { cost }) => total + cost, 0)
  const newest = valid.at(-1)
  const budget = {
    period,
    used: RunningCost.of(period, running.totals),
    ceiling: running.cost + available,
    spending: { from: countsFrom, to: scheduledTo, earlier },
    newestCredit: newest ? { id: newest.id, amount: book.partsOf(newest, now).amount } : null,
    valid: { from: now, to: nextChangeOf(records) },
  }
  return { book, available, budget }
}
