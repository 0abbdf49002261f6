import { createMedusaContainer } from "@medusajs/framework/utils"
import { startClickHouse } from "../scripts/lib/clickhouse"
import { clickHouseProvider } from "../scripts/lib/clickhouse-provider"
import { migrateModule, startModule } from "../scripts/lib/module"
import { createDatabase, query } from "../scripts/lib/postgres"
import type { KeyedEvent } from "../src/core/event"
import { keyOf } from "../src/core/key"
import { DAY_MS, iso } from "../src/core/time"
import { Database } from "../src/modules/usage/database/database"
import type { Pool } from "../src/modules/usage/database/driver"
import { parseOptions } from "../src/modules/usage/options"
import { loadSinks } from "../src/modules/usage/sinks"

export type ClickHouseSizes = {
  /** One subject's events in a month. Nine more such months are stored before ingest is timed. */
  monthEvents?: number
  ingestEvents?: number
  ingestSubjects?: number
  batchSize?: number
}

export type ComparedRow = { name: string; ours: number; postgres: number; unit: string }

type Pair = Pick<ComparedRow, "ours" | "postgres">

const MONTH_MS = 30 * DAY_MS
const LAST_MONTH = Date.UTC(2025, 9, 1)
const MODELS = ["large", "small", "mini", "embed"]
const READS = 5

function eventOf(meter: string, subject: string, occurredAt: number, index: number): KeyedEvent {
  return {
    key: keyOf("explicit", meter, subject, occurredAt, index),
    meter,
    subject,
    quantity: 1 + ((index * 7919) % 4000),
    occurredAt,
    source: "",
    properties: `{"model":"${MODELS[index % MODELS.length]}"}`,
    metadata: "",
    acceptedAt: occurredAt,
  }
}

/** Each sink has a meter of its own name. They take turns, so that neither slows the other. */
async function onBoth(measure: (meter: string) => Promise<number>): Promise<Pair> {
  return { postgres: await measure("postgres"), ours: await measure("clickhouse") }
}

/** Ingest, size and reads of the ClickHouse sink (`ours`) beside the Postgres sink, on the same events. */
export async function benchClickHouse(
  postgresUrl: string,
  {
    monthEvents = 1_000_000,
    ingestEvents = 500_000,
    ingestSubjects = 1_000,
    batchSize = 10_000,
  }: ClickHouseSizes = {},
): Promise<ComparedRow[]> {
  const server = await startClickHouse()
  const [postgres, clickhouse] = await Promise.all([createDatabase(postgresUrl), server.createDatabase()])
  await migrateModule(postgres.url)
  const options = {
    providers: [clickHouseProvider({ url: clickhouse.url })],
    meters: { clickhouse: { sink: "clickhouse" } },
  }
  const { usage, knex, stop } = await startModule(postgres.url, options)
  const sinks = await loadSinks(createMedusaContainer(), parseOptions(options))
  const sql = new Database(knex.client as Pool).writes

  /** Events a second, in the sink's `append` alone. */
  async function append(meter: string, count: number, make: (index: number) => KeyedEvent): Promise<number> {
    let elapsed = 0
    for (let start = 0; start < count; start += batchSize) {
      const events = Array.from({ length: Math.min(batchSize, count - start) }, (_, index) =>
        make(start + index),
      )
      const startedAt = performance.now()
      const statuses = await sinks.of(meter).append(sql, events)
      elapsed += performance.now() - startedAt
      if (statuses.some((status) => status !== "written"))
        throw new Error(`${meter} did not write every event`)
    }
    return (1000 * count) / elapsed
  }

  const storeMonth = (from: number): Promise<Pair> =>
    onBoth((meter) =>
      append(meter, monthEvents, (index) =>
        eventOf(meter, "large", from + Math.floor((index * MONTH_MS) / monthEvents), index),
      ),
    )

  /** The median, in milliseconds, of a month's snapshot with its digest. */
  async function readMonth(meter: string, properties?: { model: string }): Promise<number> {
    const window = { from: iso(LAST_MONTH), to: iso(LAST_MONTH + MONTH_MS) }
    const times: number[] = []
    for (let read = 0; read < READS; read++) {
      const startedAt = performance.now()
      const { eventCount } = await usage.aggregate({ meter, subject: "large", ...window, properties })
      times.push(performance.now() - startedAt)
      if (eventCount !== Math.ceil(monthEvents / (properties ? MODELS.length : 1)))
        throw new Error(`${meter} miscounted`)
    }
    return times.sort((left, right) => left - right)[Math.floor(READS / 2)]
  }

  try {
    await storeMonth(LAST_MONTH)
    const filtered = await onBoth((meter) => readMonth(meter, { model: MODELS[0] }))
    const alone = await onBoth(readMonth)
    for (let month = 1; month < 10; month++) await storeMonth(LAST_MONTH - month * MONTH_MS)
    const withHistory = await onBoth(readMonth)
    const ingest = await onBoth((meter) =>
      append(meter, ingestEvents, (index) =>
        eventOf(meter, `customer_${index % ingestSubjects}`, LAST_MONTH + MONTH_MS + index, index),
      ),
    )

    const stored = 10 * monthEvents + ingestEvents
    const [[inPostgres], [inClickHouse]] = await Promise.all([
      query(
        postgres.url,
        "select pg_total_relation_size('usage_log') + pg_total_relation_size('usage_hour') as bytes",
      ),
      clickhouse.query<{ bytes: number }>(
        "SELECT sum(bytes_on_disk) AS bytes FROM system.parts WHERE active AND database = currentDatabase()",
      ),
    ])
    const count = (events: number): string => events.toLocaleString("en-US")
    return [
      { name: `Ingest with ${count(10 * monthEvents)} events stored`, ...ingest, unit: "events/s" },
      {
        name: "Size on disk",
        ours: inClickHouse.bytes / stored,
        postgres: inPostgres.bytes / stored,
        unit: "bytes/event",
      },
      { name: `Filtered sum over ${count(monthEvents)} events`, ...filtered, unit: "ms" },
      { name: "A month's sum, with no other history", ...alone, unit: "ms" },
      { name: "The same, with ten times the history", ...withHistory, unit: "ms" },
    ]
  } finally {
    for (const sink of sinks.all) await sink.close?.()
    await stop()
    await Promise.all([postgres.drop(), clickhouse.drop()])
    await server.close()
  }
}
