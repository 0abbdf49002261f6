import type { Connection } from "./connection"
import { storageOf } from "./schema"
import type { Table } from "./schema"
import { literal } from "./sql"

const rowsOf = (subject: string, sequence: number): string =>
  `subject = ${literal(subject)} AND sequence < ${sequence}`

/** A mutation rewrites parts, where `DELETE FROM` would only hide the rows. So it runs only if there are any. */
async function mutate(connection: Connection, table: Table, change: string, where: string): Promise<void> {
  const some = await connection.rows(`SELECT 1 FROM ${table} WHERE ${where} LIMIT 1`)
  if (some.length === 0) return
  await connection.run(`ALTER TABLE ${storageOf(table, connection.options.cluster)} ${change} WHERE ${where}`)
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
