import { expect, test } from "vitest"
import { clickHouseProvider } from "../harness/clickhouse-provider"
import { DAY_MS, iso } from "../../src/core/time"
import { startGate } from "./gate"
import { useClickHouse, YEAR } from "./harness"

const createDatabases = useClickHouse()

const EVENTS = 1_500_000
const START = Date.parse(YEAR.from)
const calls = { meter: "calls", subject: "acme" }

test("reads a window without its subject's history, and hashes a subject that is larger than the memory", async () => {
  const { ledger, clickhouse } = await createDatabases()
  const gate = await startGate(clickhouse.options.url)
  const providers = [clickHouseProvider({ url: gate.url })]
  const { usage } = await ledger.start({ providers, sink: "clickhouse" })
  await usage.record({ ...calls, quantity: 1, occurredAt: YEAR.from }, { wait: true })
  // One event every 20 seconds, 1.5 GB in all, under the number of the insert that has committed.
  await clickhouse.command(`INSERT INTO usage_events
    SELECT meter, subject, ${START} + number * 20000, lower(hex(SHA256(toString(number)))), 1, '',
      concat('{\\n"text":"', repeat('x', 1000), '"\\n}'), '', recorded_ms, sequence, insert_number
    FROM numbers(1, ${EVENTS - 1}) AS n CROSS JOIN (SELECT * FROM usage_events) AS first`)

  gate.settings = { max_rows_to_read: "30000" }
  const day = { from: iso(START + 100 * DAY_MS), to: iso(START + 101 * DAY_MS) }
  expect((await usage.aggregate({ ...calls, ...day })).total).toBe(4_320)
  await expect(usage.aggregate({ ...calls, ...YEAR })).rejects.toThrow("TOO_MANY_ROWS")

  // Each thread has blocks of its own, so the limit holds only for a given number of them.
  gate.settings = { max_memory_usage: String(10 ** 9), max_threads: "2" }
  expect((await usage.aggregate({ ...calls, ...YEAR })).total).toBe(EVENTS)
  gate.settings = { ...gate.settings, max_bytes_before_external_group_by: "0" }
  await expect(usage.aggregate({ ...calls, ...YEAR })).rejects.toThrow("MEMORY_LIMIT_EXCEEDED")
})
