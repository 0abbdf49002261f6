import { setTimeout as sleep } from "node:timers/promises"
import { UsageError } from "../../core/errors"
import { LONG_TIMEOUT_MS } from "./connection"
import type { Connection } from "./connection"
import { storageOf } from "./schema"
import type { Table } from "./schema"
import { literal } from "./sql"

const FIRST_PAUSE_MS = 50
const LONGEST_PAUSE_MS = 2_000

const rowsOf = (subject: string, sequence: number): string =>
  `subject = ${literal(subject)} AND sequence < ${sequence}`

/**
 * A mutation rewrites parts, where `DELETE FROM` would only hide the rows. So it runs only if there are any.
 * It reports no progress, and a load balancer would cut a request that waited for it, so its rows are watched.
 */
async function mutate(connection: Connection, table: Table, change: string, where: string): Promise<void> {
  const hasRows = async (): Promise<boolean> =>
    (await connection.rows(`SELECT 1 FROM ${table} WHERE ${where} LIMIT 1`)).length > 0
  if (!(await hasRows())) return
  const { cluster } = connection.options
  const mutation = `ALTER TABLE ${storageOf(table, cluster)} ${change} WHERE ${where}`
  await connection.run(mutation, "long", { mutations_sync: "0" })

  const deadline = AbortSignal.timeout(LONG_TIMEOUT_MS)
  for (let pause = FIRST_PAUSE_MS; await hasRows(); pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
    if (deadline.aborted) {
      throw new UsageError(
        "unavailable",
        "A deletion in ClickHouse has not ended. See system.mutations there.",
      )
    }
    await sleep(pause)
  }
  // Only one replica of each shard was watched. Mutations run in order, so this one waits for the others.
  if (cluster) await connection.run(mutation, "long", { mutations_sync: "2" })
}

export function clearMetadata(
  connection: Connection,
  subject: string,
  sequence: number,
  before: number,
): Promise<void> {
  const where = `${rowsOf(subject, sequence)} AND occurred_ms < ${before} AND metadata != ''`
  return mutate(connection, "usage_events", "UPDATE metadata = ''", where)
}

export async function erase(connection: Connection, subject: string, sequence: number): Promise<void> {
  // Keys last: if this stops halfway, no event is left whose retry would count again.
  await mutate(connection, "usage_events", "DELETE", rowsOf(subject, sequence))
  await mutate(connection, "usage_keys", "DELETE", rowsOf(subject, sequence))
}
