import { KEY_PREFIX } from "../../core/key"
import type { EventQuery, StoredEvent } from "../../modules/usage/sink"
import type { Committed } from "../../modules/usage/sink/event-store"
import type { Connection } from "./connection"
import { KEY_END_DIGITS } from "./schema"
import { CANONICAL_PROPERTIES, isCommitted, literal, memberPerLine, selected } from "./sql"

const hexOf = (key: string): string => key.slice(KEY_PREFIX.length)

export function insert(connection: Connection, events: StoredEvent[], number: number): Promise<void> {
  // Most events of a batch share their properties with another.
  const laidOut = new Map<string, string>()
  const layOut = (text: string): string =>
    laidOut.get(text) ?? laidOut.set(text, memberPerLine(text)).get(text)!
  const rows = events.map((event) =>
    JSON.stringify([
      event.meter,
      event.subject,
      event.occurredAt,
      hexOf(event.key),
      event.quantity,
      event.source,
      layOut(event.properties),
      event.metadata,
      event.recordedAt,
      event.sequence,
      number,
    ]),
  )
  return connection.run(
    `INSERT INTO usage_events (meter, subject, occurred_ms, key, quantity, source, properties, metadata, recorded_ms,
       sequence, insert_number) FORMAT JSONCompactEachRow\n${rows.join("\n")}`,
    "short",
  )
}

// An alias hides the column of its name from the whole query, so the rows are chosen in an inner one.
const shaped = (rows: string, metadata = "metadata"): string => `
  SELECT concat('${KEY_PREFIX}', key) AS key, meter, subject, quantity, occurred_ms AS occurredAt, source,
    ${CANONICAL_PROPERTIES} AS properties, ${metadata} AS metadata, recorded_ms AS recordedAt, sequence
  FROM (${rows})`

export async function find(
  connection: Connection,
  keys: string[],
  committed: Committed,
): Promise<StoredEvent[]> {
  if (keys.length === 0) return []
  // Each list is one text, since thousands of literals are slow to parse.
  const ends = literal(keys.map((key) => key.slice(-KEY_END_DIGITS)).join(""))
  const places = `SELECT meter, subject, occurred_ms FROM usage_keys
    WHERE key_end IN (SELECT arrayJoin(reinterpret(unhex(${ends}), 'Array(UInt64)')))`
  // Nearly always none is known, and the log is not opened at all.
  const some = await connection.rows(`${places} LIMIT 1`, "short")
  if (some.length === 0) return []
  const wanted = `SELECT toFixedString(arrayJoin(splitByChar(',', ${literal(keys.map(hexOf).join())})), 64)`
  return connection.rows(
    shaped(`SELECT * FROM usage_events
      WHERE (meter, subject, occurred_ms) GLOBAL IN (${places}) AND key IN (${wanted}) AND ${isCommitted(committed)}`),
    "short",
  )
}

export function list(
  connection: Connection,
  query: EventQuery,
  committed: Committed,
): Promise<StoredEvent[]> {
  const { after, limit, withMetadata } = query
  const rest = after
    ? `AND occurred_ms >= ${after.occurredAt} AND (occurred_ms > ${after.occurredAt} OR key > ${literal(hexOf(after.key))})`
    : ""
  const page = `SELECT * FROM usage_events WHERE ${selected(query, committed)} ${rest}
    ORDER BY occurred_ms, key LIMIT ${limit}`
  return connection.rows(`${shaped(page, withMetadata ? "metadata" : "''")} ORDER BY occurredAt, key`)
}
