import { randomUUID } from "node:crypto"
import { query } from "../integration-tests/harness/postgres"
import { DAY_MS, iso } from "../src/core/time"
import { subjectName } from "./events"
import { fromCallers, mustEqual, mustHoldRows, openSides, perSecond, typicalMilliseconds } from "./tools"
import type { Bench, Sides } from "./tools"

const METERS = ["input_tokens", "cached_tokens", "output_tokens"]
const MODELS = 12
const CREDIT = 1e13
const PER_UNITS = 1_000_000
const PERIOD_SO_FAR_MS = 20 * DAY_MS

/** 36 rates, in cents for a million tokens. */
const rates = METERS.flatMap((meter, kind) =>
  Array.from({ length: MODELS }, (_, model) => ({
    meter,
    where: { model: `model-${model}` },
    unitAmount: (kind + 1) * (model + 1) * 25,
    perUnits: PER_UNITS,
  })),
)
const prepaid = { plans: { prepaid: { currency: "usd", prepaid: true, rates } } }

function callOf(subject: string, index: number) {
  const properties = { model: `model-${index % MODELS}` }
  return {
    subject,
    events: METERS.map((meter, kind) => ({
      meter,
      quantity: 100 + ((index * (kind + 7)) % 900),
      properties,
    })),
  }
}

async function subscribe({ usage }: Sides, subject: string): Promise<void> {
  await usage.subscribe({ subject, plan: "prepaid", anchor: iso(Date.now() - PERIOD_SO_FAR_MS) })
  await usage.grantCredit({ subject, amount: CREDIT, currency: "usd", idempotencyKey: "bought" })
}

/** The plain design: price the call in memory, and in one statement lock and raise a balance row and store the events. */
async function plainConsume({ knex }: Sides, { subject, events }: ReturnType<typeof callOf>): Promise<void> {
  const priced = events.map(({ meter, quantity, properties }) => {
    const rate = rates.find((one) => one.meter === meter && one.where.model === properties.model)!
    return { id: randomUUID(), meter, quantity, properties, cost: quantity * rate.unitAmount }
  })
  await knex.raw(
    `with passed as (
       update plain_counter set used = used + :cost where subject = :subject and meter = '' and used + :cost <= 1e18 returning 1)
     insert into plain_event (id, meter, subject, quantity, occurred_at, properties)
     select id, meter, :subject, quantity, now(), properties
     from passed, json_to_recordset(:events) as e(id text, meter text, quantity bigint, properties jsonb)`,
    { subject, cost: priced.reduce((total, { cost }) => total + cost, 0), events: JSON.stringify(priced) },
  )
}

async function consume(bench: Bench, subjects: number): Promise<void> {
  const sides = await openSides(bench, prepaid)
  const meter = METERS[0]
  const quota = await openSides(bench, { billing: { quotas: [{ meter, limit: 1e15 }] } })
  const subjectOf = (index: number): string => subjectName((index * 7) % subjects)
  const ourCall = (index: number) => sides.usage.consume(callOf(subjectOf(index), index))
  const quotaCall = (index: number) => quota.usage.consume({ meter, subject: subjectOf(index), quantity: 1 })
  await fromCallers(4, subjects, (index) => subscribe(sides, subjectName(index)))
  await query(sides.url, "insert into plain_counter select name, '', 0 from usage_subject")
  const warmUp = Math.max(subjects, 2_000)
  for (const call of [ourCall, quotaCall]) await fromCallers(64, warmUp, call)
  await sides.usage.runUpkeep()

  const [calls, plainCalls] = [bench.size(12_000), bench.size(2_000)]
  const name = `Prepaid \`consume\` of 3 meters under 36 rates, 64 callers, ${subjects === 1 ? "one hot subject" : "1,000 subjects"}`
  for (let run = 0; run < bench.runs; run++) {
    const ours = await perSecond(calls, () => fromCallers(64, calls, ourCall))
    const oneMeter = await perSecond(calls, () => fromCallers(64, calls, quotaCall))
    const plain = await perSecond(plainCalls, () =>
      fromCallers(64, plainCalls, (index) => plainConsume(sides, callOf(subjectOf(index), index))),
    )
    bench.report.add({
      name: `${name}, against a one-meter quota`,
      unit: "calls/s",
      ours,
      other: oneMeter,
      target: 0.5,
    })
    bench.report.add({
      name: `${name}, against a locked balance row`,
      unit: "calls/s",
      ours,
      other: plain,
      target: 5,
    })
  }
  await mustHoldRows(sides.url, "usage_log", METERS.length * (warmUp + calls * bench.runs))
  await mustHoldRows(sides.url, "plain_event", METERS.length * plainCalls * bench.runs)
  await Promise.all([sides.close(), quota.close()])
}

/** Spreads about `count` events over the period so far, and gives their cost in cents. */
async function fill({ usage }: Sides, subject: string, count: number): Promise<number> {
  const calls = Math.ceil(count / METERS.length)
  const start = Date.now() - PERIOD_SO_FAR_MS + 60_000
  let cost = 0
  for (let first = 0; first < calls; first += 500) {
    const events = Array.from({ length: Math.min(500, calls - first) }, (_, offset) => {
      const index = first + offset
      const occurredAt = iso(start + Math.floor((index / calls) * (PERIOD_SO_FAR_MS - DAY_MS)))
      return callOf(subject, index).events.map((event, kind) => {
        cost += event.quantity * rates[kind * MODELS + (index % MODELS)].unitAmount
        return { ...event, subject, occurredAt }
      })
    })
    await usage.record(events.flat())
  }
  await usage.flush()
  return Math.floor(cost / PER_UNITS)
}

async function busyPeriod(bench: Bench): Promise<void> {
  const sides = await openSides(bench, prepaid)
  const { usage } = sides
  for (const [subject, count] of Object.entries({ heavy: bench.size(1_000_000), light: 100 })) {
    await subscribe(sides, subject)
    const cost = await fill(sides, subject, count)
    mustEqual("Available", (await usage.getBalance({ subject })).available, CREDIT - cost)
  }
  await usage.runUpkeep()
  const calls = {
    "Prepaid `consume`": (subject: string) => usage.consume(callOf(subject, 0)),
    "`getBalance`": (subject: string) => usage.getBalance({ subject }),
    "`consume` and then `getBalance`": async (subject: string) => {
      await usage.consume(callOf(subject, 0))
      return usage.getBalance({ subject })
    },
  }
  for (const [name, call] of Object.entries(calls)) {
    for (let run = 0; run < bench.runs; run++) {
      const ours = await typicalMilliseconds(() => call("heavy"))
      const other = await typicalMilliseconds(() => call("light"))
      bench.report.add({
        name: `${name} with 1M events in the period, against 100`,
        unit: "ms",
        ours,
        other,
        target: 0.8,
      })
    }
  }
  await sides.close()
}

export async function credits(bench: Bench): Promise<void> {
  await consume(bench, 1)
  await consume(bench, 1_000)
  await busyPeriod(bench)
}
