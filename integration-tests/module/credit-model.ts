// The rules for credits in their plainest form: a cent at a time, and everything worked out again for each question.

export type ModelPlan = { price: number; prepaid?: boolean; included?: number; periods?: number }

type Period = { from: number; to: number; month: number; plan: ModelPlan; closed: boolean; own?: Credit }
type Credit = {
  amount: number
  from: number
  to: number
  paid: boolean
  voids: { at: number; amount: number }[]
  /** For an included credit. */
  period?: Period
}
type Draws = Map<Period, Credit[]>

export const monthStart = (month: number) => Date.UTC(2026, 3 + month)

export class CreditModel {
  readonly periods: Period[] = []
  readonly credits: Credit[] = []
  readonly events: { at: number; quantity: number }[] = []
  /** For each closed period, the credit that paid each cent of it. */
  private readonly billed: Draws = new Map()

  constructor(plan: ModelPlan) {
    this.open(monthStart(0), 0, plan, plan.included ?? 0)
  }

  get running() {
    return this.periods.at(-1)!
  }

  advance(now: number) {
    while (this.running.to <= now) {
      const { to, month, plan } = this.running
      this.open(to, month + 1, plan, plan.included ?? 0)
    }
  }

  switchTo(plan: ModelPlan, now: number) {
    const old = this.running
    const share = (old.to - now) / (old.to - monthStart(old.month))
    const difference = (plan.included ?? 0) - (old.own ? (old.plan.included ?? 0) : 0)
    const allowance = Math.max(0, Math.floor((old.own?.amount ?? 0) + difference * share + 1e-9))
    old.to = now
    for (const { own, plan: its, month } of this.periods) {
      const ends = its.periods ? allowance > 0 : true
      if (own && month === old.month && ends && own.voids.length === 0)
        own.voids.push({ at: now, amount: Infinity })
    }
    this.open(now, old.month, plan, allowance)
  }

  /** Closes or adjusts the period, and gives what it has then billed in all. */
  bill(period: Period) {
    period.closed = true
    const { cents, uncovered } = this.rate(period, this.billed, Infinity)
    this.billed.set(period, cents)
    return uncovered
  }

  balance(now: number) {
    const draws = new Map(this.billed)
    let overdraft = 0
    for (const period of this.periods) {
      const { cents, uncovered } = this.rate(period, draws, now)
      draws.set(period, cents)
      overdraft = period.plan.prepaid ? uncovered : 0
    }
    const credits = this.credits.map((credit) => {
      const drawn = this.drawn(credit, draws)
      const amount = Math.max(drawn, this.amountOf(credit, draws))
      const voided = Math.min(amount - drawn, this.voided(credit, Math.min(now + 1, credit.to - 1)))
      const left = amount - drawn - voided
      return {
        amount,
        drawn,
        voided,
        expired: now < credit.to ? 0 : left,
        remaining: now < credit.to ? left : 0,
      }
    })
    const left = credits
      .filter((_, index) => this.credits[index].from <= now)
      .reduce((sum, one) => sum + one.remaining, 0)
    return { available: left - overdraft, credits }
  }

  private open(from: number, month: number, plan: ModelPlan, included: number) {
    const period: Period = { from, to: monthStart(month + 1), month, plan, closed: false }
    this.periods.push(period)
    if (included === 0) return
    period.own = {
      amount: included,
      from,
      to: monthStart(month + (plan.periods ?? 1)),
      paid: false,
      voids: [],
      period,
    }
    this.credits.push(period.own)
  }

  private drawn(credit: Credit, draws: Draws, counts = (_: Period) => true) {
    return [...draws]
      .flatMap(([period, cents]) => (counts(period) ? cents : []))
      .filter((one) => one === credit).length
  }

  private voided(credit: Credit, by: number) {
    return credit.voids.filter(({ at }) => at <= by).reduce((sum, { amount }) => sum + amount, 0)
  }

  private amountOf({ amount, period }: Credit, draws: Draws) {
    const before = this.periods.filter(
      (one) => period && one.own && one.month === period.month && one.from < period.from,
    )
    return Math.max(
      0,
      before.reduce((rest, { own }) => rest - this.drawn(own!, draws), amount),
    )
  }

  private rate(period: Period, draws: Draws, now: number) {
    const offered = this.credits.filter(({ from, to }) => from < period.to && to > period.from && from <= now)
    const cuts = offered
      .flatMap(({ from, to, voids }) => [from, to, ...voids.map(({ at }) => at)])
      .filter((at) => at > period.from && at < period.to && at <= now + 1)
    const edges = [...new Set([period.from, ...cuts, period.to])].sort((a, b) => a - b)
    const costBy = (end: number) => {
      const own = this.events.filter(({ at }) => at >= period.from && at < end)
      return (
        Math.max(
          0,
          own.reduce((sum, { quantity }) => sum + quantity, 0),
        ) * period.plan.price
      )
    }
    const inOrder = offered.toSorted((a, b) =>
      a.to === b.to ? Number(a.paid) - Number(b.paid) : a.to - b.to,
    )

    const cents: Credit[] = []
    let uncovered = 0
    edges.slice(0, -1).forEach((start, index) => {
      const change = costBy(edges[index + 1]) - costBy(start)
      for (let cent = 0; cent < -change; cent++)
        if (uncovered > 0) uncovered--
        else cents.pop()
      uncovered += Math.max(0, change)
      const canPay = (credit: Credit) => {
        const earlier = this.drawn(credit, draws, ({ from }) => from < period.from)
        const later = this.drawn(credit, draws, ({ from }) => from > period.from)
        const left = this.amountOf(credit, draws) - earlier - cents.filter((one) => one === credit).length
        return credit.from <= start && start < credit.to && left > later && left > this.voided(credit, start)
      }
      for (let wanted = period.plan.prepaid ? uncovered : change; wanted > 0; wanted--) {
        const credit = inOrder.find(canPay)
        if (!credit) break
        cents.push(credit)
        uncovered--
      }
    })
    return { cents, uncovered }
  }
}
