import { Client } from "pg"
import { afterAll, beforeAll, expect, test } from "vitest"
import { PostgresLog } from "../../src/modules/usage/log/postgres/postgres-log"
import { measureBills, measureEachLine, totalBills } from "../../src/modules/usage/log/lines"
import { lineSelections } from "../../src/core/rating/rating"
import { SUM } from "../../src/core/events/selection"
import { columnTypes } from "../../src/modules/usage/database/driver"
import { toKeyedEvent } from "../../src/core/events/event"
import { keyOf } from "../../src/core/events/key"
import type { Sql } from "../../src/modules/usage/database/sql"
import { useLedger } from "./harness"

// The hot queries run inside functions, which EXPLAIN does not open, so auto_explain reports their plans as they run.

const HOUR = 3_600_000
const START = Date.parse("2026-03-01T00:00:00Z")
const [SUBJECTS, HOURS, EVENTS] = [20, 50, 50_000]
const ledger = useLedger()
const sink = new PostgresLog()
let client: Client
let nodes: Record<string, never>[] = []

const sql: Sql = {
  query: async (text, values) => (await client.query({ text, values, types: columnTypes })).rows,
  transaction: (work) => work(sql),
}
const event = (n) => ({
  meter: "api",
  subject: `s${n % SUBJECTS}`,
  quantity: 1,
  occurredAt: START + Math.floor(((n % EVENTS) / EVENTS) * HOURS * HOUR),
  idempotencyKey: `${n}`,
})
const keyed = (count, first = 0) =>
  Array.from({ length: count }, (_, n) => toKeyedEvent(event(first + n), 0, { now: START }))
const selection = {
  ...SUM,
  meter: "api",
  subject: "s1",
  from: START,
  to: START + HOURS * HOUR,
  match: null,
  except: [],
}
const measure = (fields = {}, fromRows = false) =>
  sink.measure(sql, [{ ...selection, ...fields }], { fromRows })
const list = (fields) =>
  sink.list(sql, { ...selection, after: null, limit: 10, withMetadata: true, ...fields })

/** The rows that `work` read from each table, after checking that it scanned no large one whole. */
async function rowsRead(work: () => Promise<unknown>) {
  nodes = []
  await client.query("set auto_explain.log_min_duration = 0")
  await work()
  await client.query("set auto_explain.log_min_duration = -1")
  const scans = nodes.filter(
    (node) => /Scan/.test(node["Node Type"]) && /^usage_(log|hour)$/.test(node["Relation Name"]),
  )
  expect(scans.filter((node) => node["Actual Loops"] > 0 && !/^Index/.test(node["Node Type"]))).toEqual([])
  const read = { usage_log: 0, usage_hour: 0 }
  for (const node of scans)
    read[node["Relation Name"]] +=
      (node["Actual Rows"] + (node["Rows Removed by Filter"] ?? 0)) * node["Actual Loops"]
  expect(nodes.length).toBeGreaterThan(0)
  return read
}

beforeAll(async () => {
  client = new Client(ledger.url)
  await client.connect()
  const flatten = (node) => [node, ...(node.Plans ?? []).flatMap(flatten)]
  client.on("notice", ({ message }) =>
    nodes.push(...flatten(JSON.parse(message!.slice(message!.indexOf("{"))).Plan)),
  )
  await client.query(`load 'auto_explain'; set auto_explain.log_nested_statements = on; set auto_explain.log_analyze = on;
    set auto_explain.log_timing = off; set auto_explain.log_format = json; set auto_explain.log_level = notice`)
  // Plans are first made on tables known to be tiny, and must stay good as they grow.
  await client.query(
    "alter table usage_log set (autovacuum_enabled = off); alter table usage_hour set (autovacuum_enabled = off)",
  )
  await sink.append(sql, keyed(2))
  await client.query("analyze")
  for (const fromRows of [false, true]) await measure({ aggregation: "latest" }, fromRows)
  for (const subject of ["s1", null]) await list({ subject })
  await sink.append(sql, keyed(EVENTS))
  await measure()
})
afterAll(() => client.end())

test("an append reads nothing of the log but the keys that it repeats", async () => {
  expect((await rowsRead(() => sink.append(sql, keyed(100)))).usage_log).toBeLessThanOrEqual(200)
  expect((await rowsRead(() => sink.append(sql, keyed(1, EVENTS)))).usage_log).toBe(0)
})

test("a sum reads its hours and no event, and only the events of the hours that it cuts", async () => {
  expect(await rowsRead(() => measure())).toEqual({ usage_log: 0, usage_hour: HOURS })
  const cut = await rowsRead(() => measure({ from: START + HOUR / 2, to: selection.to - HOUR / 2 }))
  expect(cut.usage_log).toBe(EVENTS / SUBJECTS / HOURS)
})

test("max, latest and a daily breakdown read at most the last events", async () => {
  const edges = [START, START + 24 * HOUR, selection.to]
  expect((await rowsRead(() => measure({ aggregation: "max" }))).usage_log).toBe(0)
  expect((await rowsRead(() => measure({ aggregation: "latest" }))).usage_log).toBeLessThan(50)
  const breakdown = () =>
    sink.breakdown(sql, { ...selection, edges, bySubject: false, byProperties: [], limit: 10 })
  expect(await rowsRead(breakdown)).toEqual({ usage_log: 0, usage_hour: HOURS })
})

test("verifying reads each of its own events once, and no rollup", async () => {
  const read = await rowsRead(() => measure({}, true))
  expect(read.usage_hour).toBe(0)
  expect(read.usage_log).toBeLessThanOrEqual(EVENTS / SUBJECTS + HOURS + 1)
})

test("many events are hashed by parallel workers, to the same hashes, and only whole hours are kept", async () => {
  await sink.append(
    sql,
    keyed(EVENTS).map((one) => ({
      ...one,
      subject: "large",
      key: keyOf("explicit", "api", "large", one.key),
    })),
  )
  const cut = { subject: "large", from: START + HOUR / 2 }
  await client.query("set max_parallel_workers_per_gather = 0; discard plans")
  const serial = await measure(cut, true)
  await client.query("reset max_parallel_workers_per_gather; discard plans")

  await rowsRead(async () => expect(await measure(cut)).toEqual(serial))
  expect(nodes.map((node) => node["Node Type"])).toContain("Gather")
  expect((await rowsRead(() => measure(cut))).usage_log).toBe(EVENTS / HOURS / 2)
  expect((await ledger.usage.checkRollups({ subject: "large" })).wrong).toEqual([])
})

function bill(subject, rateCount) {
  const rates = Array.from({ length: rateCount }, (_, n) => ({ meter: "api", where: { model: `m${n}` } }))
  return lineSelections({ ...selection, subject, from: START + HOUR / 2, terms: { rates } as never }, ["api"])
}
const priced = (subject, count, first = 0) =>
  Array.from({ length: count }, (_, n) => ({
    ...event(first + n * 5),
    subject,
    properties: `{"model":"m${n % 7}"}`,
  })).map((one) => toKeyedEvent(one, 0, { now: START }))

test("a bill reads each event once however many rates it has, and parallel workers give each line's own hashes", async () => {
  await sink.append(sql, priced("priced", 10_000))
  const source = { fromRows: true }
  const expected = await measureEachLine(sql, sink, [bill("priced", 5)], source)
  const [measured] = await measureBills(sql, sink, [bill("priced", 5)], source)
  expect(measured.map((measure) => ({ ...measure, behind: false }))).toEqual(expected[0])

  // In one process, since workers report their plans only in the server's log.
  await client.query("set max_parallel_workers_per_gather = 0; discard plans")
  const few = await rowsRead(() => measureBills(sql, sink, [bill("priced", 2)], source))
  expect(await rowsRead(() => measureBills(sql, sink, [bill("priced", 200)], source))).toEqual(few)
  await client.query("reset max_parallel_workers_per_gather; discard plans")
  // The first 5,000 entries of the index tell whether workers are worth starting.
  expect(few.usage_log).toBeLessThan(10_000 + 5_000)
  expect(few.usage_hour).toBe(0)
})

test("an amount so far reads only the events that have come since it was last asked for", async () => {
  await sink.append(sql, priced("running", 9_990))
  const eventsRead = async () => (await rowsRead(() => totalBills(sql, sink, [bill("running", 5)]))).usage_log
  expect(await eventsRead()).toBeGreaterThan(9_000)
  expect(await eventsRead()).toBe(0)
  await sink.append(sql, priced("running", 10, 9_990 * 5))
  expect(await eventsRead()).toBeLessThanOrEqual(12)

  // After a long pause, the hours that the job has totalled meanwhile are not read either.
  await sink.append(sql, priced("running", 10_000, 1))
  await sink.cacheTotals(sql, [{ meter: "api", names: ["model"] }])
  expect(await eventsRead()).toBeLessThan(300)
  const [rows] = await measureBills(sql, sink, [bill("running", 5)], { fromRows: true })
  expect(rows).toMatchObject((await totalBills(sql, sink, [bill("running", 5)]))[0])
})

test.each(["s1", null])("a page of subject %s costs a page, wherever it is", async (subject) => {
  for (const after of [null, { occurredAt: selection.to - HOUR, key: keyed(1)[0].key }]) {
    expect((await rowsRead(() => list({ subject, after }))).usage_log).toBeLessThan(100)
  }
})
