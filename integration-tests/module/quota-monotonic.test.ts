import * as fc from "fast-check"
import { expect, it } from "vitest"
import { meterTable } from "../../src/modules/usage/ingest/meter-table"
import { useLedger } from "./harness"
import { connect, logged, used } from "./quota-support"

const plan = (limit: number) => ({ currency: "usd", quotas: [{ meter: "calls", limit }] })
const ledger = useLedger({ billing: plan(15), plans: { small: plan(25), large: plan(60) } })

it("never lets anything that a customer can cause lower used within a window", async () => {
  const { usage } = ledger
  const host = await connect(ledger.url)
  await host.query("create table calls (id int primary key, who text, units int)")
  await host.query(meterTable({ table: "calls", meter: "calls", subject: "who", quantity: "units" }).up)
  let subjects = 0
  let subject: string
  let now: number
  let reservations: string[]

  const call = (quantity: number) => ({ meter: "calls", subject, quantity })
  const insert = (id: number, units: number | null) =>
    host.query("insert into calls values ($1, $2, $3) on conflict (id) do update set units = $3", [
      id,
      subject,
      units,
    ])
  const effective = (n: number) => (n % 2 ? { effective: "now" as const } : {})
  const actions: Record<string, (n: number) => Promise<unknown>> = {
    insert: (n) => insert(n % 3, n),
    insertNegative: (n) => insert(n % 3, -n),
    insertNull: (n) => insert(n % 3, null),
    update: () => host.query("update calls set units = 0, who = 'nobody'"),
    delete: () => host.query("delete from calls"),
    truncate: () => host.query("truncate calls"),
    consume: (n) => usage.consume(call(n)),
    reuseKey: (n) => usage.consume({ ...call(n), idempotencyKey: `key_${n % 2}` }),
    consumeNegative: (n) => expect(usage.consume(call(-n))).rejects.toThrow("quantity"),
    record: (n) => usage.record({ ...call(n), occurredAt: new Date(now), idempotencyKey: `key_${n % 3}` }),
    reserve: async (n) => {
      const { reservationId } = await usage.reserve({ ...call(n), ttlMs: n * 1000 })
      if (reservationId) reservations.push(reservationId)
    },
    settle: async (n) => {
      const reservationId = reservations[n % reservations.length]
      const events = n % 2 ? [] : [{ ...call(n), occurredAt: new Date(now) }]
      if (reservationId) await usage.settle({ reservationId, events })
    },
    clearHistory: () => usage.clearHistory({ subject }),
    subscribe: (n) =>
      usage.subscribe({ subject, plan: n > 4 ? "large" : "small", interval: "month", ...effective(n) }),
    changeCycle: (n) =>
      usage.subscribe({
        subject,
        plan: "small",
        interval: n > 4 ? "day" : "year",
        timeZone: "Asia/Tokyo",
        ...effective(n),
      }),
    cancel: (n) => usage.cancelSubscription({ subject, ...effective(n) }),
    flush: () => usage.flush(),
  }
  const step = fc.tuple(fc.constantFrom(...Object.keys(actions)), fc.integer({ min: 1, max: 9 }))

  await fc.assert(
    fc.asyncProperty(fc.array(step, { minLength: 25, maxLength: 25 }), async (steps) => {
      subject = `cus_${++subjects}`
      now = Date.parse("2026-03-10T00:00:00Z")
      reservations = []
      let highest = 0
      for (const [action, n] of steps) {
        // Two seconds a step lets reservations expire, and ends no window.
        now += 2000
        await host.query(`create or replace function usage_now() returns bigint language sql return ${now}`)
        await actions[action](n)
        const after = (await used(usage, subject))!
        expect(after, action).toBeGreaterThanOrEqual(highest)
        highest = after
      }
      expect(await logged(usage, subject)).toBe(highest)
    }),
    { seed: 5, numRuns: 20, endOnFailure: true },
  )
})
