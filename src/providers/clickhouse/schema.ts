import { UsageError } from "../../core/errors"
import { DAY_MS } from "../../core/time"
import type { Connection } from "./connection"
import { literal } from "./sql"

// An insert is acknowledged only once it is on the disk, and a merge must not undo that.
const DURABLE = "fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1"

/** A key is a hash, so its last 64 bits nearly always tell it from every other. */
export const KEY_END_DIGITS = 16

const TABLES = {
  usage_events: {
    columns: `
      meter LowCardinality(String),
      subject LowCardinality(String),
      occurred_ms Int64 CODEC(Delta, ZSTD(1)),
      key FixedString(64) CODEC(ZSTD(1)),
      quantity Int64 CODEC(T64, ZSTD(1)),
      source String CODEC(ZSTD(1)),
      properties String CODEC(ZSTD(1)),
      metadata String CODEC(ZSTD(1)),
      recorded_ms Int64 CODEC(Delta, ZSTD(1)),
      sequence Int64 CODEC(Delta, ZSTD(1)),
      insert_number Int64 CODEC(Delta, ZSTD(1))`,
    layout: `PARTITION BY intDiv(occurred_ms, ${30 * DAY_MS}) ORDER BY (meter, subject, occurred_ms)
      SETTINGS index_granularity = 2048, ${DURABLE}`,
  },
  // Where to look for a key, whatever its instant. Smaller granules would cost more to choose than they save.
  usage_keys: {
    columns: `
      key_end UInt64 CODEC(NONE),
      meter LowCardinality(String),
      subject LowCardinality(String),
      occurred_ms Int64 CODEC(T64, LZ4),
      sequence Int64 CODEC(T64, LZ4)`,
    layout: `ORDER BY key_end SETTINGS index_granularity = 8192, ${DURABLE}`,
  },
}

export type Table = keyof typeof TABLES

/** What `ALTER TABLE` names: in a cluster, the table that holds the rows on each server. */
export function storageOf(table: Table, cluster: string | undefined): string {
  return cluster ? `${table}_local ON CLUSTER ${literal(cluster)}` : table
}

export function schemaStatements(cluster: string | undefined): string[] {
  const local = cluster ? "_local" : ""
  const onCluster = cluster ? `ON CLUSTER ${literal(cluster)}` : ""
  const engine = cluster
    ? "ReplicatedMergeTree('/clickhouse/tables/{shard}/{database}/{table}', '{replica}')"
    : "MergeTree"
  const tables = Object.entries(TABLES)
  const stored = tables.map(
    ([name, { columns, layout }]) =>
      `CREATE TABLE IF NOT EXISTS ${name}${local} ${onCluster} (${columns}) ENGINE = ${engine} ${layout}`,
  )
  const view = `CREATE MATERIALIZED VIEW IF NOT EXISTS usage_keys_view ${onCluster} TO usage_keys${local} AS
    SELECT reinterpretAsUInt64(unhex(substring(key, ${65 - KEY_END_DIGITS}))) AS key_end,
      meter, subject, occurred_ms, sequence FROM usage_events${local}`
  if (!cluster) return [...stored, view]
  const sharded = tables.map(
    ([name, { columns }]) => `CREATE TABLE IF NOT EXISTS ${name} ${onCluster} (${columns})
      ENGINE = Distributed(${literal(cluster)}, currentDatabase(), ${name}_local, cityHash64(meter, subject))`,
  )
  return [...stored, view, ...sharded]
}

export async function createTables(connection: Connection, hasEvents: boolean): Promise<void> {
  const [{ found }] = await connection.rows<{ found: number }>(
    `SELECT count() AS found FROM system.tables
     WHERE database = currentDatabase() AND name IN ('usage_events', 'usage_keys', 'usage_keys_view')`,
    "short",
  )
  if (found === 3) return
  if (hasEvents) {
    // New, empty tables would bill zero and count every retry again.
    throw new UsageError(
      "unavailable",
      "Events were written to ClickHouse, but its database lacks their tables. Check the provider's url, or restore them.",
    )
  }
  for (const statement of schemaStatements(connection.options.cluster))
    await connection.run(statement, "short")
}
