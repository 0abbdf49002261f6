import * as fc from "fast-check"
import { expect, onTestFinished, test } from "vitest"
import { keyOf } from "../../src/core/events/key"
import { DAY_MS, HOUR_MS, iso } from "../../src/core/time"
import type { UsageModuleService } from "../../src/modules/usage/service"
import { conformanceOptions } from "../../src/providers/conformance"
import { createLedger } from "../module/harness"
import { forkModule, PERIOD, TWO_SHARDS, useClickHouse, YEAR } from "./harness"

const SEED = 20_240_101
const ROUNDS = 4
const METERS = ["sum", "max", "latest", "unique", "carried_max", "time_weighted"]
const SUBJECTS = ["a", "B", "it's \\ é"]
const START = Date.parse(YEAR.from)

const text = fc.string({ unit: "grapheme", maxLength: 4 }).filter((given) => !given.includes("\0"))
const value = fc.oneof(
  fc.constantFrom(1, "1", null, true, [1], { user: 1 }),
  fc.double({ noNaN: true, noDefaultInfinity: true }),
  text,
)
const facts = fc.record({
  quantity: fc.nat(1_000_000),
  occurredAt: fc
    .tuple(fc.constantFrom(0, 29 * DAY_MS, 90 * DAY_MS), fc.oneof(fc.nat(3), fc.nat(3 * HOUR_MS)))
    .map(([day, offset]) => iso(START + day + offset)),
  source: fc.constantFrom(null, "api"),
  properties: fc.record({ user: value, model: fc.constantFrom("large", "small") }, { requiredKeys: [] }),
  metadata: fc.record({ note: text }, { requiredKeys: [] }),
})
const owner = fc.record({ meter: fc.constantFrom(...METERS), subject: fc.constantFrom(...SUBJECTS) })

/** The meter "unique" refuses an event that has no user. */
function countable<Event extends { meter: string; properties?: { user?: unknown } }>(event: Event) {
  const user = event.properties?.user ?? "nobody"
  return event.meter === "unique" ? { ...event, properties: { ...event.properties, user } } : event
}

let draws = 0
const draw = <Value>(arbitrary: fc.Arbitrary<Value>, count: number) =>
  fc.sample(fc.noBias(arbitrary), { seed: SEED + draws++, numRuns: count })

async function everyRead(usage: UsageModuleService) {
  const reads: unknown[] = []
  const windows = [YEAR, { from: iso(START + 2), to: iso(START + 29 * DAY_MS + 1.5 * HOUR_MS) }]
  const filters = [null, { model: "large" }, { user: 1 }]
  for (const [turn, meter] of METERS.entries()) {
    for (const [index, subject] of [undefined, ...SUBJECTS].entries()) {
      const properties = filters[index % filters.length]
      const selection = { meter, subject, properties, ...windows[(turn + index) % windows.length] }
      reads.push({ ...(await usage.aggregate(selection)), sink: null, computedAt: null })
      const groupBy = subject ? "user" : "subject"
      reads.push(await usage.breakdown({ ...selection, interval: "day", timeZone: "Asia/Kolkata", groupBy }))
      let cursor: string | null = null
      do {
        const page = await usage.listEvents({ ...selection, limit: 50, cursor })
        reads.push({ ...page, events: page.events.map((event) => ({ ...event, recordedAt: null })) })
        cursor = page.nextCursor
      } while (cursor)
    }
  }
  for (const subject of SUBJECTS) reads.push((await usage.closePeriod({ subject, ...PERIOD })).result.lines)
  return reads
}

const createDatabases = useClickHouse(TWO_SHARDS)

test("both sinks give the same answers to random events, retries and corrections from two processes", async () => {
  const { ledger, providers } = await createDatabases()
  const reference = await createLedger()
  onTestFinished(() => reference.close())
  const sides = [
    { ledger: reference, options: conformanceOptions },
    { ledger, options: { ...conformanceOptions, providers, sink: "clickhouse" } },
  ].map((side) => ({ ...side, processes: [0, 1].map(() => forkModule(side.ledger.url, side.options)) }))

  const sent: { meter: string; subject: string; idempotencyKey: string }[] = []
  const fresh = async (count: number, name: string) => {
    const owners = await draw(owner, count)
    return (await draw(facts, count)).map((event, index) => ({
      ...event,
      ...owners[index],
      idempotencyKey: `${name}-${index}`,
    }))
  }
  const earlier = async (count: number) => (sent.length > 0 ? draw(fc.constantFrom(...sent), count) : [])
  const seen = new Set<string>()

  for (let round = 0; round < ROUNDS; round++) {
    // What both send at once is alike, so that either may win. Retries that differ come a round later.
    const contested = await fresh(20, `${round}-both`)
    const own = [await fresh(50, `${round}-0`), await fresh(50, `${round}-1`)]
    const batches = await Array.fromAsync(own, async (events) => {
      const changes = await draw(facts, 30)
      const retries = (await earlier(30)).map((event, index) => ({
        ...event,
        ...(index % 2 ? changes[index] : { occurredAt: changes[index].occurredAt }),
      }))
      return [...events, ...retries, ...contested].map(countable)
    })
    const corrected = (await earlier(3)).map(({ meter, subject, idempotencyKey }) =>
      keyOf("explicit", meter, subject, idempotencyKey),
    )
    sent.push(...contested, ...own.flat())

    const [expected, actual] = await Promise.all(
      sides.map(async ({ processes }) => {
        const [first, second] = await Promise.all(
          processes.map(async (process, index) => {
            const { result, error } = await process.call("record", batches[index], { wait: true })
            expect(error).toBeUndefined()
            const statuses: string[] = result.statuses
            for (const key of corrected) statuses.push((await process.call("correct", { key })).result.status)
            return statuses
          }),
        )
        return first.map((status, index) => [status, second[index]].sort())
      }),
    )
    expect(actual).toEqual(expected)
    for (const status of actual.flat()) seen.add(status)
  }
  expect([...seen].sort()).toEqual(["conflict", "duplicate", "written"])

  const [expected, actual] = await Promise.all(
    sides.map(async (side) => everyRead((await side.ledger.start(side.options)).usage)),
  )
  expect(actual).toEqual(expected)
  expect((await reference.sql("select from usage_log")).length).toBeGreaterThan(ROUNDS * 120)
  expect(await ledger.sql("select from usage_log")).toEqual([])
}, 300_000)
