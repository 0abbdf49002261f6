import { expect, it } from "vitest"
import { verifyEvidence } from "../../src/core/evidence/verify"
import { periodIdOf } from "../../src/core/rating/result"
import { DAY_MS, HOUR_MS, iso } from "../../src/core/time"
import { Random } from "../faults/random"
import { evidenceLines, perCall, use } from "./billing-support"
import { CreditModel, type ModelPlan, monthStart } from "./credit-model"
import { useLedger } from "./harness"

const PLANS: Record<string, ModelPlan> = {
  plain: { price: 1 },
  prepaid: { price: 2, prepaid: true },
  monthly: { price: 1, included: 20 },
  rolling: { price: 1, included: 35, periods: 2, prepaid: true },
}
const plans = Object.fromEntries(
  Object.entries(PLANS).map(([name, { price, prepaid, included, periods }]) => [
    name,
    { ...perCall(price), prepaid, ...(included && { included: { amount: included, periods } }) },
  ]),
)
const ledger = useLedger({ plans, flushIntervalMs: 600_000, billing: { closeDelayMs: 0 } })

const STEPS = 36
const seeds = Array.from({ length: Number(process.env.CREDIT_SEEDS ?? 5) }, (_, index) => index + 1)

it.each(seeds)("agrees with the plain model after every step of history %i", async (seed) => {
  const { usage } = ledger
  const random = new Random(`credits/${seed}`)
  const subject = `customer ${seed}`
  let plan = random.pick(Object.keys(PLANS))
  let now = monthStart(0)
  await ledger.setClock(now)
  await usage.subscribe({ subject, plan })
  const model = new CreditModel(PLANS[plan])
  const granted: { id: string; credit: (typeof model.credits)[number] }[] = []
  const correctable: { key: string; at: number; quantity: number }[] = []

  async function record(at: number, quantity: number) {
    const key = await use(usage, subject, quantity, iso(at), { idempotencyKey: `${model.events.length}` })
    model.events.push({ at, quantity })
    if (quantity > 0) correctable.push({ key, at, quantity })
  }
  async function bill(period: (typeof model.periods)[number]) {
    const periodId = periodIdOf(subject, period.from)
    await (period.closed ? usage.adjustPeriod(periodId) : usage.closePeriod({ periodId }))
    expect((await usage.getPeriod(periodId)).total).toBe(model.bill(period))
  }
  const ended = () => model.periods.slice(0, -1)

  const steps = {
    use: () => record(now - 1, 1 + random.below(30)),
    late: () => record(monthStart(0) + random.below(now - monthStart(0)), 1 + random.below(30)),
    refund: () => record(now - 1, -1 - random.below(15)),
    async consume() {
      const quantity = 1 + random.below(20)
      const before = model.balance(now).available
      model.events.push({ at: now, quantity })
      const after = model.balance(now).available
      const expected = !PLANS[plan].prepaid || after >= 0 || after === before
      expect((await usage.consume({ subject, meter: "api", quantity })).allowed).toBe(expected)
      if (!expected) model.events.pop()
    },
    async correct() {
      const [wrong] = correctable.splice(random.below(correctable.length), 1)
      if (!wrong) return
      await usage.correct({ key: wrong.key })
      model.events.push({ at: wrong.at, quantity: -wrong.quantity })
    },
    async grant() {
      const from = now + random.pick([0, 0, 5 * DAY_MS])
      const to = from + random.pick([4 * DAY_MS, 40 * DAY_MS, Infinity])
      const credit = { amount: 5 + random.below(50), from, to, paid: random.below(2) === 0, voids: [] }
      const { id } = await usage.grantCredit({
        subject,
        currency: "usd",
        idempotencyKey: `${granted.length}`,
        amount: credit.amount,
        paid: credit.paid,
        effectiveAt: iso(from),
        expiresAt: to === Infinity ? undefined : iso(to),
      })
      model.credits.push(credit)
      granted.push({ id, credit })
    },
    async void() {
      if (granted.length === 0) return
      const { id, credit } = random.pick(granted)
      const amount = random.pick([undefined, 1 + random.below(20)])
      await usage.voidCredit({ creditId: id, amount })
      credit.voids.push({ at: now + 1, amount: amount ?? Infinity })
    },
    async change() {
      if (model.running.from === now) return
      plan = random.pick(Object.keys(PLANS).filter((other) => other !== plan))
      await usage.subscribe({ subject, plan, effective: "now" })
      model.switchTo(PLANS[plan], now)
    },
    async close() {
      for (const period of ended()) if (!period.closed) await bill(period)
    },
    async adjust() {
      const closed = ended().filter((period) => period.closed)
      if (closed.length > 0) await bill(random.pick(closed))
    },
  }
  const deck = [...Object.keys(steps), "use", "grant", "consume", "close"] as (keyof typeof steps)[]

  for (let step = 0; step < STEPS; step++) {
    now += (1 + random.below(150)) * HOUR_MS
    await ledger.setClock(now)
    model.advance(now)
    await usage.getBalance({ subject })
    const name = random.pick(deck)
    await steps[name]()
    const balance = await usage.getBalance({ subject })
    expect(balance, `step ${step}: ${name}`).toMatchObject(model.balance(now))
    for (const { amount, drawn, expired, voided, remaining } of balance.credits)
      expect(drawn + expired + voided + remaining).toBe(amount)
  }

  await steps.close()
  for (const period of ended()) {
    await bill(period)
    const periodId = periodIdOf(subject, period.from)
    expect(await usage.verifyPeriod(periodId)).toMatchObject({ problems: [], settled: true })
    expect((await verifyEvidence(await evidenceLines(usage, periodId))).problems).toEqual([])
  }
  expect((await usage.checkRollups({ subject })).wrongBalances).toEqual([])
})
