import * as fc from "fast-check"
import { expect, test } from "vitest"
import { lineSelections } from "../../src/core/rating/rating"
import { Database } from "../../src/modules/usage/database/database"
import { measureBills, measureEachLine, totalBills } from "../../src/modules/usage/log/lines"
import { PostgresLog } from "../../src/modules/usage/log/postgres/postgres-log"
import { useLedger } from "./harness"

const HOUR = 3_600_000
const START = Date.parse("2026-03-01T00:00:00Z")
const SPAN = 4 * HOUR
const AGGREGATIONS = [
  { aggregation: "sum" },
  { aggregation: "max" },
  { aggregation: "latest" },
  { aggregation: "unique", property: "size" },
]
const ledger = useLedger({ flushIntervalMs: 1 })
const log = new PostgresLog()

const fields = {
  model: fc.constantFrom("a", 'é"\n,', "1", 1, null),
  size: fc.constantFrom(1e21, 0.5, true),
  'odd "name"': fc.constantFrom("", "x"),
}
const filter = fc.record(fields, { requiredKeys: [], noNullPrototype: true })
const instant = fc.noBias(fc.integer({ min: START, max: START + SPAN }))
const burst = fc.record({
  at: instant,
  count: fc.constantFrom(1, 3, 60),
  quantity: fc.nat(1_000),
  properties: fc.oneof(filter, filter, fc.constant({ inner: { model: "a" } })),
})
const plan = fc.record({
  rates: fc.array(filter, { maxLength: 5 }),
  added: fc.array(fc.tuple(filter, instant), { maxLength: 2 }),
  by: fc.constantFrom(AGGREGATIONS[0], AGGREGATIONS[0], ...AGGREGATIONS),
  from: fc.constantFrom(START, START + 1_234_567),
  to: fc.constantFrom(START + SPAN + HOUR, START + SPAN - 7_654_321),
})
const step = fc.oneof(
  { weight: 5, arbitrary: fc.record({ record: fc.array(burst, { minLength: 1, maxLength: 4 }) }) },
  { weight: 2, arbitrary: fc.record({ correct: fc.nat() }) },
  { weight: 2, arbitrary: fc.record({ cacheBy: fc.subarray(Object.keys(fields), { minLength: 1 }) }) },
  { weight: 1, arbitrary: fc.record({ plan }) },
)

function linesOf(subject, { rates, added, by, from, to }) {
  const terms = {
    currency: "usd",
    meters: { api: by },
    rates: [
      ...rates.map((where) => ({ meter: "api", where })),
      ...added
        .toSorted((a, b) => a[1] - b[1])
        .map(([where, at]) => ({ meter: "api", where, from: new Date(at).toISOString() })),
    ],
  }
  return lineSelections({ subject, from, to, terms } as never, ["api"])
}

const facts = ({ total, eventCount }) => ({ total, eventCount })
const cachedRows = async (subject) =>
  (
    await ledger.sql(
      `select (select count(*) from usage_line_total where subject_id = id)::integer as lines,
         (select count(combinations) from usage_property_hour where subject_id = id)::integer as hours
       from usage_subject_id($1) as id`,
      [subject],
    )
  )[0]

test("cached totals equal the rows under late events, corrections, erasure and changes of plan", async () => {
  const database = new Database(ledger.knex.client)
  const sql = database.reads
  const { usage } = ledger
  const used = { lines: 0, hours: 0 }
  let subjects = 0

  async function compare(subject, terms) {
    const lines = linesOf(subject, terms)
    const [expected] = await measureEachLine(sql, log, [lines], { fromRows: true })
    expect((await totalBills(sql, log, [lines]))[0]).toMatchObject(expected.map(facts))
    const [measured] = await measureBills(sql, log, [lines], { fromRows: true })
    expect(measured).toMatchObject(expected.map(({ behind: _behind, ...measure }) => measure))

    // By source, a breakdown reads no cache, and these events have none.
    const edges = [terms.from, START + 2 * HOUR - 1, terms.to].toSorted((a, b) => a - b)
    const query = { ...lines.at(-1)!, edges, bySubject: false, byProperties: ["model"], limit: 1_000 }
    const cells = async (bySource) =>
      (await log.breakdown(sql, { ...query, from: terms.from, to: terms.to, bySource }))
        .map(({ bucket, values, total, eventCount }) =>
          JSON.stringify([bucket, values, `${total}`, eventCount]),
        )
        .sort()
    expect(await cells(false)).toEqual(await cells(true))
  }

  await fc.assert(
    fc.asyncProperty(plan, fc.array(step, { minLength: 6, maxLength: 10 }), async (firstPlan, steps) => {
      const subject = `cus_${subjects++}`
      const keys: string[] = []
      let terms = firstPlan
      for (const [number, action] of steps.entries()) {
        if ("record" in action) {
          const events = action.record.flatMap(({ at, count, quantity, properties }, which) =>
            Array.from({ length: count }, (_, n) => ({
              meter: "api",
              subject,
              quantity: quantity + n,
              occurredAt: new Date(at + n * 1_500),
              properties,
              idempotencyKey: `${number} ${which} ${n}`,
            })),
          )
          keys.push(...(await usage.record(events, { wait: true })).keys)
        } else if ("correct" in action) {
          for (const key of keys.splice(action.correct % keys.length, 1)) await usage.correct({ key })
        } else if ("cacheBy" in action) await log.cacheTotals(sql, [{ meter: "api", names: action.cacheBy }])
        else terms = action.plan
        await compare(subject, terms)
      }
      expect((await usage.checkRollups({ subject })).wrong).toEqual([])
      const { lines, hours } = await cachedRows(subject)
      used.lines += lines
      used.hours += hours

      await usage.eraseSubject({ subject })
      expect(await cachedRows(subject)).toEqual({ lines: 0, hours: 0 })
      await compare(subject, terms)
    }),
    { seed: 16, numRuns: 20, endOnFailure: true },
  )
  database.stop()
  expect(Math.min(used.lines, used.hours)).toBeGreaterThan(5)
})
