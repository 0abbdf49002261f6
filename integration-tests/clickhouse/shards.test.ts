import { readFileSync } from "node:fs"
import path from "node:path"
import { expect, test } from "vitest"
import { clickHouseProvider } from "../harness/clickhouse-provider"
import { GRANTS } from "../harness/clickhouse/config"
import { ROOT } from "../harness/paths"
import { until } from "../support/until"
import { startGate } from "./gate"
import { TWO_SHARDS, useClickHouse, YEAR } from "./harness"

const createDatabases = useClickHouse(TWO_SHARDS)

const wait = { wait: true } as const
const calls = (idempotencyKey: string, subjects = [..."abcdefgh"]) =>
  subjects.map((subject) => ({ meter: "calls", subject, quantity: 1, idempotencyKey, occurredAt: YEAR.from }))

async function setUp() {
  const { ledger, clickhouse, nodes } = await createDatabases()
  const gate = await startGate(clickhouse.options.url)
  const start = async (through = gate.url) => {
    const providers = [clickHouseProvider({ ...clickhouse.options, url: through })]
    return (await ledger.start({ providers, sink: "clickhouse" })).usage
  }
  const usage = await start()
  await usage.record(calls("first"), wait)
  return { usage, start, gate, ledger, clickhouse, nodes }
}

test("keeps each subject's events and keys together, on one of the shards", async () => {
  const { clickhouse } = await setUp()
  const subjectsIn = async (table: string) =>
    (await clickhouse.queryEach<{ subject: string }>(`SELECT subject FROM ${table} ORDER BY subject`)).map(
      (rows) => rows.map(({ subject }) => subject),
    )
  const shards = await subjectsIn("usage_events_local")
  expect(shards.flat().sort()).toEqual([..."abcdefgh"])
  expect(shards).not.toContainEqual([])
  expect(await subjectsIn("usage_keys_local")).toEqual(shards)
})

test("two processes take turns to insert, since replicas refuse a second insert during the first", async () => {
  const { usage, start, gate, ledger } = await setUp()
  const other = await start()
  gate.fault = "hold"
  const first = usage.record(calls("second", ["a"]), wait)
  await until("the first insert is on its way", () => gate.held.length > 0)
  const second = other.record(calls("second", ["b"]), wait)
  const waiting = `select from pg_stat_activity where datname = current_database() and wait_event = 'advisory'`
  await until(
    "the second waits or is sent",
    async () => gate.held.length > 1 || (await ledger.sql(waiting)).length > 0,
  )
  const sent = gate.held.length
  gate.fault = null
  await gate.release()
  expect([sent, (await first).written, (await second).written]).toEqual([1, 1, 1])
})

test("says what a shard needs when too few of its replicas are up, and loses nothing", async () => {
  const { usage, gate } = await setUp()
  gate.fault = "no quorum"
  await usage.record(calls("second"))
  await expect(usage.flush()).rejects.toThrow(/TOO_FEW_LIVE_REPLICAS.*three replicas/)
  gate.fault = null
  expect((await usage.aggregate({ meter: "calls", ...YEAR })).total).toBe(16)
})

test("gives no answer from one shard while the other is killed, and counts once when it is back", async () => {
  const { start, clickhouse, nodes } = await setUp()
  const { port } = new URL(nodes[0].origin)
  const usage = await start(Object.assign(new URL(clickhouse.options.url), { port }).href)
  await nodes[1].stop()
  try {
    await expect(usage.aggregate({ meter: "calls", ...YEAR })).rejects.toMatchObject({ type: "unavailable" })
    await usage.record([...calls("first"), ...calls("second")])
    await expect(usage.flush()).rejects.toMatchObject({ type: "unavailable" })
  } finally {
    await nodes[1].start()
  }
  await usage.flush()
  expect((await usage.aggregate({ meter: "calls", ...YEAR })).total).toBe(16)
})

test("the guide lists the grants that these tests run with", () => {
  const guide = readFileSync(path.join(ROOT, "docs/guides/clickhouse.md"), "utf8")
  expect(guide.match(/^GRANT .*(?= TO )/gm)).toEqual([...GRANTS.always, ...GRANTS.cluster])
})
