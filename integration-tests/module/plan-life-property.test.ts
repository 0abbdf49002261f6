import * as fc from "fast-check"
import { expect, it } from "vitest"
import { periodsOf } from "./billing-support"
import { useLedger } from "./harness"
import { PlanLifeModel } from "./plan-life-model"
import type { ModelEvent, ModelRate, ModelTerms } from "./plan-life-model"
import { lifeOf } from "./plan-life-support"

const [HOUR, DAY] = [3_600_000, 86_400_000]
const { BILLING_SEED = 17, BILLING_RUNS = 10 } = process.env
const settings = { seed: Number(BILLING_SEED), numRuns: Number(BILLING_RUNS), endOnFailure: true }

const iso = (instant: number) => new Date(instant).toISOString()
const sum = (values: number[]) => values.reduce((total, value) => total + value, 0)

function plansAt(factor: number): Record<string, ModelTerms> {
  const tiers = [
    { upTo: 20, unitAmount: 7 * factor, flatAmount: 11 },
    { upTo: null, unitAmount: 2, flatAmount: 3 },
  ]
  const rates = (includedUnits: number): ModelRate[] => [
    {
      meter: "api",
      where: { model: "large" },
      unitAmount: 5 * factor,
      perUnits: 4,
      includedUnits,
      minimumAmount: 9,
    },
    {
      meter: "api",
      model: "graduated",
      tiers,
      perUnits: 3,
      includedUnits: 2 * includedUnits,
      maximumAmount: 90,
    },
    { meter: "seats", unitAmount: 13, includedUnits: 2 },
  ]
  const monthly = { currency: "usd", interval: "month" } as const
  return {
    free: { ...monthly, rates: [{ meter: "api", unitAmount: 2 * factor, includedUnits: 15 }] },
    small: { ...monthly, baseAmount: 490 * factor, minimumAmount: 700, rates: rates(10), trial: { days: 9 } },
    large: { ...monthly, baseAmount: 1_990, baseTiming: "advance", discountPercent: 15, rates: rates(40) },
    weekly: { ...monthly, interval: "week", baseAmount: 300 * factor, rates: rates(3) },
    yearly: {
      ...monthly,
      interval: "year",
      baseTiming: "advance",
      usageInterval: "month",
      baseAmount: 9_900 * factor,
      minimumAmount: 40,
      rates: rates(20),
    },
  }
}

/** Each cent of a base buys two calls, and a call beyond those costs a cent. */
const allowances = Object.fromEntries(
  [0, 4_900, 19_900].map((baseAmount) => [
    `base ${baseAmount}`,
    {
      currency: "usd",
      baseAmount,
      rates: [{ meter: "api", unitAmount: 1, includedUnits: 2 * baseAmount || 1_000 }],
    },
  ]),
)

const ledger = useLedger({
  plans: allowances,
  meters: { seats: { aggregation: "max" } },
  billing: { closeDelayMs: 0 },
})

const of = <Kind extends string, Fields>(
  weight: number,
  kind: Kind,
  fields: { [Key in keyof Fields]: fc.Arbitrary<Fields[Key]> },
) => ({ weight, arbitrary: fc.record(fields).map((drawn) => ({ kind, ...drawn })) })

const change = {
  atOnce: fc.constantFrom(true, true, false),
  prorate: fc.constantFrom(undefined, undefined, true, false),
}
const step = fc.oneof(
  of(12, "record", {
    meter: fc.constantFrom("api", "api", "api", "seats"),
    quantity: fc.nat(40),
    model: fc.constantFrom("large", "small"),
    ago: fc.oneof(fc.constantFrom(0, 1), fc.nat(DAY), fc.nat(30 * DAY)),
  }),
  of(2, "correct", { pick: fc.nat() }),
  of(6, "wait", { ms: fc.oneof(fc.nat(HOUR), fc.nat(5 * DAY), fc.nat(25 * DAY)) }),
  of(5, "subscribe", {
    ...change,
    plan: fc.constantFrom(...Object.keys(plansAt(1))),
    billedIn: fc.option(fc.nat(20 * DAY)),
  }),
  of(2, "cancel", change),
  of(2, "reprice", {
    plan: fc.constantFrom(...Object.keys(plansAt(1))),
    factor: fc.integer({ min: 1, max: 4 }),
  }),
  of(3, "job", {}),
)
const lives = fc.noBias(
  fc.record({
    // The clocks change in both zones within weeks of either start.
    start: fc.constantFrom(Date.parse("2026-01-31T01:30Z"), Date.parse("2026-03-15T01:30Z")),
    timeZone: fc.constantFrom("Europe/Warsaw", "Australia/Lord_Howe"),
    first: fc.constantFrom("free", "small", "large", "yearly"),
    steps: fc.array(step, { minLength: 45, maxLength: 55 }),
  }),
)

it("bills random lives as a plain model of the rules does, and each event once", async () => {
  const seen = {
    lives: 0,
    trials: 0,
    prorated: 0,
    priors: 0,
    advances: 0,
    refunds: 0,
    adjustments: 0,
    repriced: 0,
  }
  const property = fc.asyncProperty(lives, async ({ start, timeZone, first, steps }) => {
    const life = lifeOf(ledger, `life ${++seen.lives}`)
    const { subject } = life
    const prices: { plan: string; factor: number; since: number }[] = []
    const model = new PlanLifeModel(timeZone, (name, instant) => {
      return plansAt(prices.findLast(({ plan, since }) => plan === name && since <= instant)!.factor)[name]
    })
    // Every life starts the clock again, so it has plans of its own.
    const own = (plan: string) => `${plan} of ${subject}`
    const reprice = async (plan: string, factor: number, since: number) => {
      const usage = await life.at(iso(since))
      await usage.savePlan({ name: own(plan), terms: plansAt(factor)[plan], existing: "next_period" })
      prices.push({ plan, factor, since })
    }
    for (const plan of Object.keys(plansAt(1))) await reprice(plan, 1, start)
    const events: (ModelEvent & { key: string; corrected?: true })[] = []
    let now = start
    const opening = {
      kind: "subscribe",
      plan: first,
      atOnce: false,
      prorate: undefined,
      billedIn: null,
    } as const
    const ending = { kind: "cancel", atOnce: true, prorate: undefined } as const

    for (const step of [opening, ...steps, ending]) {
      if (step.kind === "wait") now += step.ms
      else if (step.kind === "reprice") await reprice(step.plan, step.factor, (now += 3))
      else if (step.kind === "job") await (await life.at(iso(now))).runBilling()
      else if (step.kind === "record") {
        const { meter, quantity, ago, ...event } = step
        await life.at(iso(now))
        const key = await life.use(iso(now - ago), quantity, { meter, properties: { model: event.model } })
        events.push({ key, meter, model: event.model, quantity, at: now - ago })
      } else if (step.kind === "correct") {
        const event = events[step.pick % events.length]
        if (!event?.quantity || event.corrected) continue
        await (await life.at(iso(now))).correct({ key: event.key })
        event.corrected = true
      } else {
        // A period lasts at least a millisecond, which the model need not know.
        now += 7
        const prorate = step.atOnce ? step.prorate : undefined
        const request = { effective: step.atOnce ? "now" : "period_end", prorate }
        if (step.kind === "cancel") {
          await life.cancel(iso(now), request)
          model.cancel(now, step.atOnce, prorate)
          continue
        }
        const billingDay = step.billedIn && !model.running(now) ? now + step.billedIn : undefined
        const dates = billingDay && { startsAt: iso(now), anchor: iso(billingDay) }
        await life.subscribe(iso(now), own(step.plan), { ...request, ...dates, timeZone })
        model.subscribe(now, step.plan, step.atOnce, prorate, billingDay)
      }
    }

    await life.bills(iso(now + 2 * DAY))
    const periods = await periodsOf(ledger.usage, subject)
    const standing = events.filter(({ corrected }) => !corrected)
    expect(periods.map(({ startsAt, endsAt, plan, total }) => [startsAt, endsAt, plan, total])).toEqual(
      model.periods.map((one) => [
        iso(one.from),
        iso(one.to),
        own(one.plan.name),
        model.amountOf(one, standing),
      ]),
    )
    const { results } = await ledger.usage.listResults({ subject, limit: 1_000 })
    const lines = results.flatMap((result) => result.lines)
    const covered = events.filter(({ at }) => model.periods.some(({ from, to }) => from <= at && at < to))
    expect(sum(lines.map((line) => (line.type === "usage" ? line.eventCount : 0)))).toBe(
      sum(covered.map(({ corrected }) => (corrected ? 2 : 1))),
    )

    seen.trials += model.periods.filter(({ isTrial }) => isTrial).length
    seen.prorated += results.filter(({ inputs }) => inputs!.share.ms < inputs!.share.cycleMs).length
    seen.priors += results.filter(({ inputs }) => inputs!.prior?.totals.some(Number)).length
    seen.repriced += model.periods.filter(
      ({ plan, terms }) => JSON.stringify(terms) !== JSON.stringify(plansAt(1)[plan.name]),
    ).length
    seen.advances += results.filter(({ revision }) => revision < 0).length
    seen.adjustments += results.filter(({ revision }) => revision > 0).length
    seen.refunds += lines.filter(({ type, amount }) => type === "base" && amount < 0).length
  })
  await fc.assert(property, settings)
  for (const [what, count] of Object.entries(seen)) expect(count, what).toBeGreaterThan(0)
}, 600_000)

it("lets no sequence of changes within a month use more free calls than its bases bought", async () => {
  const moves = fc.record({
    afterMs: fc.oneof(fc.nat(HOUR), fc.nat(3 * DAY)),
    cancelsFirst: fc.boolean(),
    plan: fc.constantFrom("base 0", "base 0", "base 4900", "base 19900"),
  })
  let lives = 0
  const property = fc.asyncProperty(
    fc.noBias(fc.array(moves, { minLength: 4, maxLength: 9 })),
    async (sequence) => {
      const life = lifeOf(ledger, `greedy ${++lives}`)
      let [now, used] = [Date.parse("2026-04-01"), 0]
      for (const { afterMs, cancelsFirst, plan } of sequence) {
        now += afterMs + 2
        if (cancelsFirst) await life.cancel(iso(now))
        await life.switchTo(iso(now), plan)
        // The customer takes all that is free, and one call more.
        const [line] = (await ledger.usage.getSubject(life.subject)).preview!.lines.filter(
          (one) => one.type === "usage",
        )
        const free = Math.max(
          0,
          line.pricing!.includedUnits - (line.pricing!.prior?.quantity ?? 0) - line.quantity,
        )
        await life.use(iso(now), free + 1)
        used += free + 1
      }
      await life.cancel(iso(now + 1))
      await ledger.usage.runBilling()
      const lines = (await ledger.usage.listResults({ subject: life.subject })).results.flatMap(
        (result) => result.lines,
      )
      const billed = (type: string) =>
        sum(lines.filter((line) => line.type === type).map(({ amount }) => amount))
      // Each base is truncated, which gives away less than a cent.
      expect(used - billed("usage")).toBeLessThanOrEqual(1_000 + 2 * (billed("base") + sequence.length))
      expect(billed("usage")).toBeGreaterThan(0)
    },
  )
  await fc.assert(property, settings)
}, 600_000)
