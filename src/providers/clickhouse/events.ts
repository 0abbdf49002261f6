import { KEY_PREFIX } from "../../core/events/key"
import type { EventQuery, StoredEvent } from "../../modules/usage/log/sink"
import type { Committed } from "../../modules/usage/log/external/event-store"
import type { Connection } from "./connection"
import { KEY_END_DIGITS } from "./schema"
import { CANONICAL_PROPERTIES, hexOf, isCommitted, literal, selected } from "./sql"

// An alias hides the column of its name from the whole query, so the rows are chosen in an inner one.
const shaped = (rows: string, metadata = "metadata"): string => `
  SELECT concat('${KEY_PREFIX}', key) AS key, meter, subject, quantity, occurred_ms AS occurredAt, source,
    ${CANONICAL_PROPERTIES} AS properties, ${metadata} AS metadata, recorded_ms AS recordedAt, sequence
  FROM (${rows})`

const endOf = (key: string): string => key.slice(-KEY_END_DIGITS)

// One text, since thousands of literals are slow to parse.
const endsOf = (keys: string[]): string =>
  `SELECT reinterpretAsUInt64(substring(unhex(${literal(keys.map(endOf).join(""))}), 8 * number + 1, 8)) AS wanted
   FROM numbers(${keys.length})`

/** Those of `keys` whose end is known. Nearly always there is none, and this one narrow column is all that is read. */
async function likelyKnown(connection: Connection, keys: string[]): Promise<string[]> {
  // A set of 16-bit numbers is a plain table, which rules most rows out far sooner than a hash set.
  const rows = await connection.rows<{ end: string }>(
    `WITH ends AS (${endsOf(keys)}) SELECT lower(hex(reinterpretAsFixedString(key_end))) AS end FROM usage_keys
     PREWHERE toUInt16(key_end) IN (SELECT toUInt16(wanted) FROM ends) WHERE key_end IN (SELECT wanted FROM ends)`,
    "short",
  )
  const known = new Set(rows.map(({ end }) => end))
  return known.size === 0 ? [] : keys.filter((key) => known.has(endOf(key)))
}

export async function find(
  connection: Connection,
  keys: string[],
  committed: Committed,
): Promise<StoredEvent[]> {
  const likely = keys.length === 0 ? [] : await likelyKnown(connection, keys)
  if (likely.length === 0) return []
  const places = `SELECT meter, subject, occurred_ms FROM usage_keys WHERE key_end IN (${endsOf(likely)})`
  const wanted = `SELECT toFixedString(arrayJoin(splitByChar(',', ${literal(likely.map(hexOf).join())})), 64)`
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
  const { after, limit, withMetadata, newestFirst } = query
  const [past, direction] = newestFirst ? ["<", "DESC"] : [">", "ASC"]
  const rest = after
    ? `AND occurred_ms ${past}= ${after.occurredAt} AND (occurred_ms ${past} ${after.occurredAt} OR key ${past} ${literal(hexOf(after.key))})`
    : ""
  const page = `SELECT * FROM usage_events WHERE ${selected(query, committed)} ${rest}
    ORDER BY occurred_ms ${direction}, key ${direction} LIMIT ${limit}`
  return connection.rows(
    `${shaped(page, withMetadata ? "metadata" : "''")} ORDER BY occurredAt ${direction}, key ${direction}`,
  )
}
