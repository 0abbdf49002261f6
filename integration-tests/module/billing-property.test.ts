import * as fc from "fast-check"
import { expect, it } from "vitest"
import { chargesOf } from "../../src/core/rating/rating"
import { usageLines } from "../../src/core/rating/result"
import type { PeriodResult } from "../../src/core/rating/result"
import type { TermsInput } from "../../src/core/rating/terms"
import { DAY_MS, HOUR_MS, iso } from "../../src/core/time"
import { verifyEvidence } from "../../src/core/evidence/verify"
import type { UsageModuleService } from "../../src/modules/usage/service"
import { evidenceLines, periodsOf } from "./billing-support"
import { createLedger } from "./harness"
import type { Ledger } from "./harness"

const START = Date.parse("2026-03-25T00:00:00Z")
const EVER = { from: "2025-01-01T00:00:00Z", to: "2030-01-01T00:00:00Z" }
const meters = { seats: { aggregation: "max" }, users: { aggregation: "unique", property: "model" } } as const

function billingOptions() {
  const tiers = [
    { upTo: 20, unitAmount: 7, flatAmount: 11 },
    { upTo: null, unitAmount: 2 },
  ]
  const plans: Record<string, TermsInput> = {
    small: {
      currency: "usd",
      minimumAmount: 12,
      rates: [
        { meter: "api", where: { model: "large" }, model: "volume", tiers, perUnits: 3 },
        { meter: "users", unitAmount: 9 },
      ],
    },
    large: {
      currency: "eur",
      baseAmount: 500,
      rates: [
        {
          meter: "api",
          where: { model: "large" },
          model: "package",
          packageSize: 8,
          packageAmount: 5,
        },
        { meter: "api", model: "graduated", tiers, includedUnits: 5, maximumAmount: 300 },
        { meter: "seats", unitAmount: 13 },
      ],
    },
  }
  return { meters, plans, billing: { closeDelayMs: HOUR_MS } }
}

type Event = { key: string; meter: string; quantity: number; at: number; model: string; corrects?: string }

const effective = fc.constantFrom("now" as const, "period_end" as const)
const of = <Kind extends string, Fields>(
  weight: number,
  kind: Kind,
  fields: { [Key in keyof Fields]: fc.Arbitrary<Fields[Key]> },
) => ({
  weight,
  arbitrary: fc.record(fields).map((drawn) => ({ kind, ...drawn })),
})
const stepArbitrary = fc.oneof(
  of(10, "record", {
    meter: fc.constantFrom("api", "api", "api", "seats", "users"),
    quantity: fc.nat(30),
    model: fc.constantFrom("large", "small"),
    ago: fc.oneof(fc.constantFrom(-HOUR_MS, 0, 1, DAY_MS, DAY_MS + 1), fc.noBias(fc.nat(5 * DAY_MS))),
  }),
  of(5, "correct", { pick: fc.noBias(fc.nat()) }),
  of(5, "wait", { ms: fc.constantFrom(1, HOUR_MS, DAY_MS, 2 * DAY_MS) }),
  of(3, "subscribe", {
    plan: fc.constantFrom("small", "large"),
    effective,
    interval: fc.constantFrom("day" as const, "week" as const),
    timeZone: fc.constantFrom(undefined, "Europe/Warsaw", "Australia/Lord_Howe"),
    anchor: fc.constantFrom(undefined, undefined, iso(START - 2 * DAY_MS), iso(START + 3 * DAY_MS)),
  }),
  of(1, "cancel", { effective }),
  of(1, "switch process", {}),
  of(5, "job", {}),
  of(4, "bill", { pick: fc.nat() }),
)
type Step = typeof stepArbitrary extends fc.Arbitrary<infer Drawn> ? Drawn : never

/** What a list of events comes to on a result's terms and inputs. */
function amountOf({ terms, inputs }: PeriodResult, events: Event[]) {
  const rates = terms.rates!
  const standing = events.filter(
    ({ key, corrects }) => !corrects && !events.some((other) => other.corrects === key),
  )
  const amounts = rates.map((rate) => {
    const own = standing.filter(
      ({ meter, model }) =>
        rates.find((first) => first.meter === meter && (first.where?.model ?? model) === model) === rate,
    )
    const quantities = own.map(({ quantity }) => quantity)
    const totals = {
      api: sum(quantities),
      seats: Math.max(0, ...quantities),
      users: new Set(own.map(({ model }) => model)).size,
    }
    return BigInt(totals[rate.meter as keyof typeof totals])
  })
  const charges = chargesOf({ version: 2, terms, inputs: inputs! }, amounts)
  return sum(Object.values(charges).flatMap((lines) => lines.map(({ amount }) => amount)))
}

const sum = (values: number[]) => values.reduce((total, value) => total + value, 0)

/** Every copy of `value` that has one of its leaves changed. */
function* changesTo(value: unknown): Generator<unknown> {
  if (typeof value === "string") yield value.replace(/\w(?=Z?$)/, (last) => (last === "1" ? "2" : "1"))
  else if (value === null || typeof value !== "object") yield typeof value === "number" ? value + 1 : !value
  else {
    for (const [key, field] of Object.entries(value)) {
      for (const changed of changesTo(field)) yield Object.assign(structuredClone(value), { [key]: changed })
    }
  }
}

async function play(ledger: Ledger, processes: UsageModuleService[], subject: string, steps: Step[]) {
  let [now, current] = [START, 0]
  const events: Event[] = []
  const firstResults = new Map<string, PeriodResult>()
  const apply = async (usage: UsageModuleService, step: Step) => {
    if (step.kind === "record") {
      const { meter, quantity, model, ago } = step
      const event = { meter, subject, quantity, properties: { model }, occurredAt: iso(now - ago) }
      const { keys } = await usage.record({ ...event, idempotencyKey: `e${events.length}` }, { wait: true })
      events.push({ key: keys[0], meter, quantity, model, at: now - ago })
    } else if (step.kind === "correct") {
      const original = events[step.pick % events.length]
      if (!original || original.corrects) return
      const { key, status } = await usage.correct({ key: original.key })
      if (status === "written") events.push({ ...original, key, corrects: original.key })
    } else if (step.kind === "subscribe") {
      const { plan, effective, interval, timeZone, anchor } = step
      const request = { subject, plan, effective, interval, timeZone, anchor }
      const once = [await usage.subscribe(request), await periodsOf(usage, subject)]
      expect([await usage.subscribe(request), await periodsOf(usage, subject)]).toEqual(once)
    } else if (step.kind === "bill") {
      const due = (await periodsOf(usage, subject)).filter(({ closableAt }) => closableAt <= iso(now))
      const period = due[step.pick % due.length]
      if (period)
        await (period.closedAt ? usage.adjustPeriod(period.id) : usage.closePeriod({ periodId: period.id }))
    } else if (step.kind === "wait") await ledger.setClock((now += step.ms))
    else if (step.kind === "cancel") await usage.cancelSubscription({ subject, effective: step.effective })
    else if (step.kind === "switch process") current = 1 - current
    else expect((await usage.runBilling()).failed).toEqual([])
  }

  await ledger.setClock(now)
  const opening = { kind: "subscribe", plan: "small", interval: "day" } as Step
  const ending = [
    { kind: "cancel", effective: "period_end" },
    { kind: "wait", ms: 40 * DAY_MS },
    { kind: "job" },
  ] as Step[]
  for (const step of [opening, ...steps, ...ending]) {
    const usage = processes[current]
    await apply(usage, step)
    if (!["subscribe", "cancel", "job", "bill"].includes(step.kind)) continue
    for (const result of (await usage.listResults({ subject })).results) {
      if (!firstResults.has(result.id)) firstResults.set(result.id, result)
    }
  }
  return { events, firstResults }
}

it("bills every event once and provably, whatever happens in whatever order", async () => {
  const ledger = await createLedger()
  const seen = { runs: 0, adjustments: 0, refunds: 0, uncovered: 0, changes: 0 }
  const processes = [
    (await ledger.start(billingOptions())).usage,
    (await ledger.start(billingOptions())).usage,
  ]
  const [usage] = processes

  const property = fc.asyncProperty(
    fc.array(fc.noBias(stepArbitrary), { minLength: 40, maxLength: 50 }),
    async (steps) => {
      const subject = `cus_${++seen.runs}`
      const { events, firstResults } = await play(ledger, processes, subject, steps)
      const within = (from: string, to: string) =>
        events.filter(({ at }) => Date.parse(from) <= at && at < Date.parse(to))
      const placed: Event[] = []

      for (const { id, plan, startsAt, endsAt } of await periodsOf(usage, subject)) {
        const own = within(startsAt, endsAt)
        placed.push(...own)
        const { results, terms } = await usage.getPeriod(id)
        const lines = results.flatMap((result) => result.lines)
        expect(terms).toEqual({ ...usage.options.plans[plan!], meters })
        expect(results).toEqual(results.map((result) => firstResults.get(result.id)))
        expect(results.map(({ total }) => total)).toEqual(
          results.map((result) => sum(result.lines.map(({ amount }) => amount))),
        )
        expect(sum(results.map(({ total }) => total))).toBe(amountOf(results.at(-1)!, own))
        expect(sum(usageLines(lines).map(({ eventCount }) => eventCount))).toBe(own.length)
        expect(await usage.verifyPeriod(id)).toMatchObject({
          matches: results.length === 1,
          settled: true,
          outstanding: 0,
        })

        const file = await evidenceLines(usage, id)
        expect(await verifyEvidence(file)).toMatchObject({ problems: [], eventCount: own.length })
        const changes = file.flatMap((line, at) =>
          [...changesTo(JSON.parse(line))].map((changed) => ({ at, changed })),
        )
        for (const { at, changed } of await fc.sample(fc.noBias(fc.constantFrom(...changes)), {
          seed: seen.changes,
          numRuns: 8,
        })) {
          const text = JSON.stringify(changed)
          expect((await verifyEvidence(file.map((line, n) => (n === at ? text : line)))).ok, text).toBe(false)
          seen.changes++
        }
        seen.adjustments += results.length - 1
        seen.refunds += results.filter(({ total }) => total < 0).length
      }

      for (const gap of (await usage.listUncoveredUsage({ subject, ...EVER })).usage) {
        const own = within(gap.from, gap.to).filter(({ meter }) => meter === gap.meter)
        expect(gap.eventCount).toBe(own.length)
        placed.push(...own)
        seen.uncovered++
      }
      expect(placed.map(({ key }) => key).sort()).toEqual(events.map(({ key }) => key).sort())
    },
  )

  const { BILLING_SEED = 4, BILLING_RUNS = 12 } = process.env
  await fc
    .assert(property, { seed: Number(BILLING_SEED), numRuns: Number(BILLING_RUNS), endOnFailure: true })
    .finally(ledger.close)
  for (const [what, count] of Object.entries(seen)) expect(count, what).toBeGreaterThan(0)
}, 600_000)
