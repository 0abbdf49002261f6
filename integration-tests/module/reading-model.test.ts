import * as fc from "fast-check"
import { expect, test } from "vitest"
import { useLedger } from "./harness"
import { groupBy, select, snapshotOf, totalOf } from "./plain-model"

const RUNS = 60
const HOUR = 3_600_000
const START = Date.parse("2026-03-01T00:00:00Z")
const KINDS = [
  {},
  {},
  {},
  { aggregation: "max" },
  { aggregation: "latest" },
  { aggregation: "unique", property: "user" },
]
const meters = Object.fromEntries(
  Array.from({ length: RUNS }, (_, run) => [`meter${run}`, KINDS[run % KINDS.length]]),
)
const ledger = useLedger({ meters: meters as never })

// These sort differently by bytes, by UTF-16 and by the database's collation.
const subject = fc.constantFrom("a", "B", "é", "\uff5e", "😀")
const instant = fc
  .tuple(fc.nat(4), fc.oneof(fc.constantFrom(0, 1, 59_999, 60_000, HOUR / 2, HOUR - 1), fc.nat(HOUR - 1)))
  .map(([hour, ms]) => new Date(START + hour * HOUR + ms).toISOString())
const model = fc.constantFrom("large", "1", 1, true, null, 1e21, 'x","model":"large', { model: "large" }, [
  "large",
])
const user = fc.constantFrom("u", "1", 1, 1.5, "é", 'q"\\', { user: "u" }, [1, 2], false)
const event = fc.record(
  {
    subject,
    occurredAt: instant,
    quantity: fc.oneof(fc.nat(5), fc.nat(2 ** 40)),
    source: fc.constantFrom("gateway", "zażółć"),
    idempotencyKey: fc.nat(20).map(String),
    properties: fc.record(
      { model, user, a: fc.record({ model, user }), 'b"model': model },
      { requiredKeys: [] },
    ),
  },
  { requiredKeys: ["subject", "occurredAt", "quantity"] },
)
const query = fc
  .record(
    {
      from: instant,
      to: instant,
      subject,
      properties: fc.record({ model: model.filter((value) => Object(value) !== value) }),
    },
    { requiredKeys: ["from", "to"] },
  )
  .filter(({ from, to }) => from < to)
const step = fc.record({
  events: fc.array(event, { maxLength: 40, size: "max" }),
  wait: fc.boolean(),
  correct: fc.nat(),
  query,
  limit: fc.integer({ min: 1, max: 9 }),
})

test("any events, batching and window read as a plain model of the rows does", async () => {
  const { usage } = ledger
  let run = 0
  await fc.assert(
    fc.asyncProperty(fc.array(step, { minLength: 2, maxLength: 5 }), async (steps) => {
      const meter = `meter${run++}`
      const kind = meters[meter] as { aggregation?: string; property?: string }
      const log = new Map()
      for (const { events, wait, correct, query, limit } of steps) {
        const sent = events.map((one) => ({
          ...one,
          meter,
          properties: kind.property ? { user: "u", ...one.properties } : one.properties,
        }))
        const { keys } = await usage.record(sent, { wait })
        sent.forEach((one, index) => {
          const properties = Object.keys(one.properties ?? {}).length > 0 ? one.properties : null
          if (!log.has(keys[index])) log.set(keys[index], { ...one, key: keys[index], properties })
        })
        if (keys.length > 0 && correct % 2 === 0) {
          const original = log.get(keys[correct % keys.length])
          const { key } = await usage.correct({ key: original.key })
          log.set(key, {
            ...original,
            key,
            quantity: 0 - original.quantity,
            properties: { ...original.properties, correction_of: original.key },
          })
        }

        const whole = { from: new Date(START).toISOString(), to: new Date(START + 5 * HOUR).toISOString() }
        for (const asked of [query, { ...query, properties: undefined }, whole, whole].map((one) => ({
          meter,
          ...one,
        }))) {
          const snapshot = await usage.aggregate(asked as never)
          expect(snapshot).toEqual({
            ...snapshotOf([...log.values()], asked, kind),
            sink: "postgres",
            computedAt: snapshot.computedAt,
          })
        }

        const selected = select([...log.values()], { meter, ...query } as never)
        const paged: string[] = []
        let cursor
        do {
          const page = await usage.listEvents({ meter, ...query, limit, cursor } as never)
          paged.push(...page.events.map(({ key }) => key))
          cursor = page.nextCursor
        } while (cursor)
        expect(paged).toEqual(selected.map(({ key }) => key))

        // Kolkata's hours begin on the half hour, so they cut every rollup in two.
        const grouping = [[], ["subject"], ["model", "subject"]][limit % 3]
        const { rows } = await usage.breakdown({
          meter,
          ...query,
          interval: "hour",
          timeZone: "Asia/Kolkata",
          groupBy: grouping,
        } as never)
        const cell = (at, values) => JSON.stringify([Math.floor((Date.parse(at) + HOUR / 2) / HOUR), values])
        const cells = groupBy(selected, (one: Record<string, never>) =>
          cell(
            one.occurredAt,
            grouping.map((name) => (name === "subject" ? one.subject : (one.properties?.[name] ?? null))),
          ),
        )
        expect(
          rows
            .map((row) => [cell(row.from, Object.values(row.group ?? {})), row.total, row.eventCount])
            .sort(),
        ).toEqual([...cells].map(([id, own]) => [id, totalOf(own, kind), own.length]).sort())
      }
    }),
    { seed: 2026, numRuns: RUNS, endOnFailure: true },
  )
  expect((await usage.checkRollups()).wrong).toEqual([])
}, 180_000)
