import type { BreakdownCell, BreakdownQuery, SinkMeasure, SinkSelection } from "../../modules/usage/log/sink"
import type { Committed } from "../../modules/usage/log/external/event-store"
import type { Connection } from "./connection"
import { CANONICAL_PROPERTIES, propertyText, roundDown, selected, totalOf } from "./sql"

const SELECTIONS_AT_ONCE = 4

const bigEndian = (integer: string): string => `reinterpretAsFixedString(byteSwap(${integer}))`
const inOrder = (part: string, by: string): string =>
  `arrayStringConcat(arrayMap(pair -> pair.2, arraySort(groupArray((${by}, ${part})))))`

// docs/reference/digests.md gives these bytes. A leaf begins with its instant and key, so leaves sort as events do.
const LEAF = `concat(${bigEndian("occurred_ms")}, unhex(key), ${bigEndian("quantity")}, source, '\\x1f', ${CANONICAL_PROPERTIES})`

// Each level of the tree passes these up: events, total, first and last instant, last sequence number, and arrivals.
const FIGURES = "sum(f.1), sum(f.2), min(f.3), max(f.4), max(f.5), sum(f.6)"

/** Hashes travel as hex, since ClickHouse drops a fixed string's trailing zero bytes when it makes it a string. */
function subjectRoots(where: string): string {
  const minutes = `SELECT subject, intDiv(occurred_ms, 60000) AS minute,
      (count(), sum(toInt128(quantity)), min(occurred_ms), max(occurred_ms), max(sequence),
        sum(toInt128(sequence + recorded_ms))) AS f,
      hex(SHA256(arrayStringConcat(arraySort(groupArray(${LEAF})), '\\n'))) AS minute_hash
    FROM usage_events WHERE ${where} GROUP BY subject, minute`
  const hours = `SELECT subject, toInt32(intDiv(minute, 60)) AS hour, (${FIGURES}) AS of_hour,
      hex(SHA256(unhex(${inOrder("minute_hash", "minute")}))) AS hour_hash
    FROM (${minutes}) GROUP BY subject, hour`
  return `SELECT subject, (${FIGURES}) AS of_subject, hex(SHA256(unhex(${inOrder("hour_hash", "hour")}))) AS subject_root,
      ${inOrder(`concat(hex(${bigEndian("hour")}), hour_hash)`, "hour")} AS subject_hours
    FROM (SELECT *, of_hour AS f FROM (${hours})) GROUP BY subject`
}

type Measured = { figures: [number, string, number, number, number, string]; root: string; hours: string }

async function measureOne(
  connection: Connection,
  selection: SinkSelection,
  committed: Committed,
): Promise<SinkMeasure> {
  const where = selected(selection, committed)
  const tree =
    selection.subject === null
      ? `hex(SHA256(${inOrder("concat(subject, '\\x1f', unhex(subject_root))", "subject")})) AS root, '' AS hours`
      : "if(count() = 0, hex(SHA256('')), any(subject_root)) AS root, any(subject_hours) AS hours"
  const [{ figures, root, hours }] = await connection.rows<Measured>(
    `SELECT (sum(f.1), toString(sum(f.2)), min(f.3), max(f.4), max(f.5), toString(sum(f.6))) AS figures, ${tree}
     FROM (SELECT *, of_subject AS f FROM (${subjectRoots(where)}))`,
  )
  const [eventCount, sum, first, last, lastSequence, arrivals] = figures
  const [{ total }] =
    selection.aggregation === "sum" || eventCount === 0
      ? [{ total: sum }]
      : await connection.rows<{ total: string }>(
          `SELECT ${totalOf(selection, committed)} AS total FROM usage_events WHERE ${where}`,
        )
  return {
    total: BigInt(total),
    eventCount,
    firstOccurredAt: eventCount > 0 ? first : null,
    lastOccurredAt: eventCount > 0 ? last : null,
    lastSequence,
    arrivals: BigInt(arrivals),
    root: root.toLowerCase(),
    hours: Buffer.from(hours, "hex"),
  }
}

export async function measure(
  connection: Connection,
  selections: SinkSelection[],
  committed: Committed,
): Promise<SinkMeasure[]> {
  const measures: SinkMeasure[] = []
  for (let start = 0; start < selections.length; start += SELECTIONS_AT_ONCE) {
    const some = selections.slice(start, start + SELECTIONS_AT_ONCE)
    measures.push(
      ...(await Promise.all(some.map((selection) => measureOne(connection, selection, committed)))),
    )
  }
  return measures
}

type Cell = { edge: number; owner: string; texts: string[]; total: string; eventCount: number }

export async function breakdown(
  connection: Connection,
  query: BreakdownQuery,
  committed: Committed,
): Promise<BreakdownCell[]> {
  const { edges, bySubject, byProperties, limit } = query
  const cells = await connection.rows<Cell>(
    `SELECT ${roundDown("occurred_ms", edges)} AS edge, ${bySubject ? "subject" : "''"} AS owner,
       CAST([${byProperties.map(propertyText)}], 'Array(String)') AS texts, ${totalOf(query, committed)} AS total,
       count() AS eventCount
     FROM usage_events WHERE ${selected(query, committed)} GROUP BY edge, owner, texts LIMIT ${limit}`,
  )
  const buckets = new Map(edges.map((edge, index) => [edge, index]))
  return cells.map(({ edge, owner, texts, total, eventCount }) => ({
    bucket: buckets.get(edge)!,
    subject: bySubject ? owner : null,
    values: texts.map((text) => JSON.parse(text) as unknown),
    total: BigInt(total),
    eventCount,
  }))
}
