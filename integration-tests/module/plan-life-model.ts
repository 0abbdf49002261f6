// What the manual says that a subscription costs, written plainly. It imports nothing of the product.

export type ModelRate = {
  meter: "api" | "seats"
  where?: { model: string }
  /** Divides `SCALE`. */
  perUnits?: number
  includedUnits?: number
  minimumAmount?: number
  maximumAmount?: number
} & (
  | { model?: undefined; unitAmount: number }
  | { model: "graduated"; tiers: { upTo: number | null; unitAmount: number; flatAmount?: number }[] }
)

export type ModelTerms = {
  currency: string
  interval: "week" | "month" | "year"
  baseAmount?: number
  minimumAmount?: number
  discountPercent?: number
  baseTiming?: "advance"
  usageInterval?: "month"
  trial?: { days: number }
  rates: ModelRate[]
}

export type ModelEvent = { meter: string; model: string; quantity: number; at: number }

type Plan = { name: string; anchor: number; interval: ModelTerms["interval"] }
type Span = { from: number; to: number }

export type ModelPeriod = Span & {
  plan: Plan
  terms: ModelTerms
  isTrial: boolean
  /** The week or month that it is a part of, and how far into it the customer pays. */
  cycle: Span
  chargedTo: number
  /** The same for its base, which under a yearly plan all months of the year have in common. */
  base: Span & { cycle: Span; amount: number; first: number }
  included: number[]
  countsFrom: number | null
}

const SCALE = 12n
const DAYS = { week: 7, month: 365.25 / 12, year: 365.25 }

const length = ({ from, to }: Span) => BigInt(to - from)
const baseDue = ({ base }: ModelPeriod) => (BigInt(base.amount) * length(base)) / length(base.cycle)
const paysWholeBase = ({ base }: Pick<ModelPeriod, "base">) =>
  base.amount > 0 && length(base) === length(base.cycle)
const sameRate = (a: ModelRate, b: ModelRate) => a.meter === b.meter && a.where?.model === b.where?.model

export class PlanLifeModel {
  readonly periods: ModelPeriod[] = []
  private next: (Plan & { from: number; trialDays?: number }) | null = null

  constructor(
    private readonly timeZone: string,
    private readonly termsAt: (plan: string, instant: number) => ModelTerms,
  ) {}

  running(now: number) {
    for (;;) {
      const last = this.periods.at(-1)
      if (last && last.to <= now && last.to < last.base.to && last.to === last.cycle.to) this.openMonth(last)
      else if (this.next && this.next.from <= now) this.open(this.next)
      else return last && last.to > now ? last : undefined
    }
  }

  subscribe(now: number, name: string, atOnce: boolean, prorate?: boolean, billingDay?: number) {
    const running = this.running(now)
    const terms = this.termsAt(name, now)
    const cuts = running && atOnce && running.plan.name !== name
    const from = !running || cuts ? now : running.base.to
    const keepsDay = running?.plan.interval === terms.interval && !(cuts && running.isTrial)
    const isNew = this.periods.every((old) => !old.isTrial && old.base.amount === 0 && old.plan.name !== name)
    const trialDays = isNew ? terms.trial?.days : undefined
    const afterTrial = trialDays && this.after(from, { days: trialDays })
    const anchor = billingDay ?? afterTrial ?? (keepsDay ? running.plan.anchor : from)
    const first = trialDays ? { ...terms, baseAmount: 0, minimumAmount: 0 } : terms
    if (cuts) this.cut(running, now, prorate ?? !isCheaper(first, running.terms, running.base.to - now))
    this.next = { name, anchor, interval: terms.interval, from, trialDays }
    this.running(now)
  }

  cancel(now: number, atOnce: boolean, prorate?: boolean) {
    const running = this.running(now)
    this.next = null
    if (running && atOnce) this.cut(running, now, prorate ?? false)
  }

  /** All that a period's results add up to, given the events that no correction has taken back. */
  amountOf(period: ModelPeriod, events: ModelEvent[]) {
    const { terms, cycle, base, from, to } = period
    const wholeCycle = period.isTrial ? this.cycleAt(from, terms.interval, from) : cycle
    const [charged, whole] = [BigInt(period.chargedTo - from), length(wholeCycle)]
    let exact = 0n
    for (const [index, rate] of terms.rates.entries()) {
      const quantities = (since: number, until: number) =>
        events
          .filter(({ at }) => since <= at && at < until)
          .filter(
            ({ meter, model }) =>
              terms.rates.find(
                (first) => first.meter === meter && (first.where?.model ?? model) === model,
              ) === rate,
          )
          .map(({ quantity }) => quantity)
      const total = (since: number, until: number) => quantities(since, until).reduce((a, b) => a + b, 0)
      const capped = (amount: bigint) => least(amount, BigInt(rate.maximumAmount ?? 1e12) * SCALE * whole)
      const price = (quantity: number) => listPrice(rate, quantity - period.included[index])
      let amount
      if (rate.meter === "seats") amount = capped(price(Math.max(0, ...quantities(from, to))) * charged)
      else if (period.countsFrom === null) amount = capped(price(total(from, to)) * whole)
      else
        amount =
          capped(price(total(period.countsFrom, to)) * whole) -
          capped(price(total(period.countsFrom, from)) * whole)
      exact += most(amount, BigInt(rate.minimumAmount ?? 0) * SCALE * charged)
    }
    const usage = exact / (SCALE * whole)
    const net = usage - (usage * BigInt(terms.discountPercent ?? 0)) / 100n
    const minimum = (BigInt(terms.minimumAmount ?? 0) * charged) / whole
    if (!terms.usageInterval) return Number(most(baseDue(period) + net, minimum))

    // A year's first month bills all of its base, and the month that ends it early gives the rest back.
    const paid = (BigInt(base.amount) * BigInt(base.cycle.to - base.from)) / length(base.cycle)
    const billed = (from === base.first ? paid : 0n) + (to === base.to ? baseDue(period) - paid : 0n)
    return Number(billed + most(net, minimum))
  }

  private after(instant: number, duration: Temporal.DurationLike) {
    return Temporal.Instant.fromEpochMilliseconds(instant).toZonedDateTimeISO(this.timeZone).add(duration)
      .epochMilliseconds
  }

  private cycleAt(anchor: number, unit: ModelTerms["interval"], instant: number): Span {
    const boundary = (count: number) => this.after(anchor, { [`${unit}s`]: count })
    let count = 0
    while (boundary(count) > instant) count--
    while (boundary(count + 1) <= instant) count++
    return { from: boundary(count), to: boundary(count + 1) }
  }

  private cut(period: ModelPeriod, now: number, prorate: boolean) {
    period.to = now
    if (prorate) period.chargedTo = period.base.to = now
  }

  private openMonth({ plan, base, to: from }: ModelPeriod) {
    const terms = { ...this.termsAt(plan.name, from), baseAmount: base.amount }
    const cycle = this.cycleAt(plan.anchor, "month", from)
    const included = terms.rates.map((rate) => rate.includedUnits ?? 0)
    const { to } = cycle
    this.periods.push({
      from,
      to,
      plan,
      terms,
      isTrial: false,
      cycle,
      chargedTo: to,
      base,
      included,
      countsFrom: null,
    })
  }

  private open(next: Plan & { from: number; trialDays?: number }) {
    const { from, trialDays, anchor } = next
    const listed = this.termsAt(next.name, from)
    const rates = listed.rates.map((rate) => ({ ...rate, minimumAmount: 0 }))
    const terms = trialDays ? { ...listed, baseAmount: 0, minimumAmount: 0, rates } : listed
    const ofBase = trialDays
      ? { from, to: this.after(from, { days: trialDays }) }
      : this.cycleAt(anchor, terms.interval, from)
    const cycle = terms.usageInterval ? this.cycleAt(anchor, "month", from) : ofBase
    const base = { from, to: ofBase.to, cycle: ofBase, amount: terms.baseAmount ?? 0, first: from }
    const { to } = cycle

    const last = this.periods.at(-1)
    const old = last && !last.isTrial && !trialDays && last.cycle.to > from ? last : undefined
    const included = terms.rates.map((rate) => {
      const own = rate.includedUnits ?? 0
      if (rate.meter === "seats" || from === cycle.from) return own
      const index = old?.terms.rates.findIndex((other) => sameRate(other, rate)) ?? -1
      const [had, ofOldPlan] =
        index < 0 ? [0, 0] : [old!.included[index], old!.terms.rates[index].includedUnits ?? 0]
      return Number(
        most(0n, BigInt(had) * length(cycle) + BigInt(own - ofOldPlan) * length({ from, to })) /
          length(cycle),
      )
    })
    const counted = this.periods.find(
      (one) => one.cycle.to > from && one.to > (old?.countsFrom ?? old?.from ?? from),
    )
    const countsFrom = old && !(paysWholeBase(old) && paysWholeBase({ base })) ? counted!.from : null
    this.periods.push({
      from,
      to,
      plan: next,
      terms,
      isTrial: Boolean(trialDays),
      cycle,
      chargedTo: to,
      base,
      included,
      countsFrom,
    })
    this.next = { ...next, from: base.to, trialDays: undefined }
  }
}

const least = (a: bigint, b: bigint) => (a < b ? a : b)
const most = (a: bigint, b: bigint) => (a > b ? a : b)

function isCheaper(next: ModelTerms, old: ModelTerms, unusedMs: number) {
  const base = (terms: ModelTerms) => (terms.baseAmount ?? 0) / DAYS[terms.interval]
  const minimum = (terms: ModelTerms) =>
    (terms.minimumAmount ?? 0) / DAYS[terms.usageInterval ?? terms.interval]
  const perDay = (terms: ModelTerms) => Math.max(base(terms), minimum(terms))
  const isWayOut =
    DAYS[next.interval] < DAYS[old.interval] &&
    perDay(next) * DAYS[next.interval] < (perDay(old) * unusedMs) / 86_400_000
  return base(next) < base(old) || perDay(next) < perDay(old) || isWayOut
}

/** In twelfths of a cent, counted out unit by unit. */
function listPrice(rate: ModelRate, units: number) {
  const tiers = rate.model ? rate.tiers : [{ upTo: null, unitAmount: rate.unitAmount, flatAmount: 0 }]
  const reached = new Set([tiers[0]])
  let amount = 0n
  for (let unit = 1; unit <= units; unit++) {
    const tier = tiers.find(({ upTo }) => unit <= (upTo ?? Infinity))!
    reached.add(tier)
    amount += (BigInt(tier.unitAmount) * SCALE) / BigInt(rate.perUnits ?? 1)
  }
  for (const { flatAmount = 0 } of reached) amount += BigInt(flatAmount) * SCALE
  return amount
}
