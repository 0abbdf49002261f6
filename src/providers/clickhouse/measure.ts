import { hash } from "node:crypto"
import type { LineGroup, SinkMeasure, SinkSelection } from "../../modules/usage/log/sink"
import type { Committed } from "../../modules/usage/log/external/event-store"
import type { Connection } from "./connection"
import { linesOf, totalLines } from "./lines"
import { CANONICAL_PROPERTIES, selected, totalOf } from "./sql"

const bigEndian = (integer: string): string => `reinterpretAsFixedString(byteSwap(${integer}))`
const inOrder = (part: string, by: string): string =>
  `arrayStringConcat(arrayMap(pair -> pair.2, arraySort(groupArray((${by}, ${part})))))`

// docs/reference/digests.md gives these bytes. A leaf begins with its instant and key, so leaves sort as events do.
const LEAF = `concat(${bigEndian("occurred_ms")}, unhex(key), ${bigEndian("quantity")}, source, '\\x1f', ${CANONICAL_PROPERTIES})`

// Each level of the tree passes these up: events, total, first and last instant, last sequence number, and arrivals.
const FIGURES = "sum(f.1), sum(f.2), min(f.3), max(f.4), max(f.5), sum(f.6)"

/** The figures and hashes of each value of `owner`: a subject, or a line of a bill. */
function rootsBy(owner: string, where: string): string {
  // Hashes travel as hex, since ClickHouse drops a fixed string's trailing zero bytes when it makes it a string.
  const minutes = `SELECT ${owner} AS owner, intDiv(occurred_ms, 60000) AS minute,
      (count(), sum(toInt128(quantity)), min(occurred_ms), max(occurred_ms), max(sequence),
        sum(toInt128(sequence + recorded_ms))) AS f,
      hex(SHA256(arrayStringConcat(arraySort(groupArray(${LEAF})), '\\n'))) AS minute_hash
    FROM usage_events WHERE ${where} GROUP BY owner, minute`
  const hours = `SELECT owner, toInt32(intDiv(minute, 60)) AS hour, (${FIGURES}) AS of_hour,
      hex(SHA256(unhex(${inOrder("minute_hash", "minute")}))) AS hour_hash
    FROM (${minutes}) GROUP BY owner, hour`
  const owners = `SELECT owner, (${FIGURES}) AS of_owner,
      hex(SHA256(unhex(${inOrder("hour_hash", "hour")}))) AS owner_root,
      ${inOrder(`concat(hex(${bigEndian("hour")}), hour_hash)`, "hour")} AS owner_hours
    FROM (SELECT *, of_hour AS f FROM (${hours})) GROUP BY owner`
  return `(SELECT *, of_owner AS f FROM (${owners}))`
}

const FIGURES_AS_JSON = "(sum(f.1), toString(sum(f.2)), min(f.3), max(f.4), max(f.5), toString(sum(f.6)))"

type Measured = { figures: [number, string, number, number, number, string]; root: string; hours: string }

const NO_EVENTS: Measured = { figures: [0, "0", 0, 0, 0, "0"], root: hash("sha256", ""), hours: "" }

/** Its `total` is the sum. */
function toMeasure({ figures, root, hours }: Measured): SinkMeasure {
  const [eventCount, sum, first, last, lastSequence, arrivals] = figures
  return {
    total: BigInt(sum),
    eventCount,
    firstOccurredAt: eventCount > 0 ? first : null,
    lastOccurredAt: eventCount > 0 ? last : null,
    lastSequence,
    arrivals: BigInt(arrivals),
    root: root.toLowerCase(),
    hours: Buffer.from(hours, "hex"),
  }
}

async function measureAllSubjects(
  connection: Connection,
  selection: SinkSelection,
  committed: Committed,
): Promise<SinkMeasure> {
  const where = selected(selection, committed)
  const [row] = await connection.rows<Measured>(
    `SELECT ${FIGURES_AS_JSON} AS figures, '' AS hours,
       hex(SHA256(${inOrder("concat(owner, '\\x1f', unhex(owner_root))", "owner")})) AS root
     FROM ${rootsBy("subject", where)}`,
  )
  if (selection.aggregation === "sum") return toMeasure(row)
  const [{ total }] = await connection.rows<{ total: string }>(
    `SELECT ${totalOf(selection, committed)} AS total FROM usage_events WHERE ${where}`,
  )
  return { ...toMeasure(row), total: BigInt(total) }
}

/** A total other than a sum takes a second pass, which is also one for all lines. */
export async function measureLines(
  connection: Connection,
  group: LineGroup,
  committed: Committed,
): Promise<SinkMeasure[]> {
  const { line, where } = linesOf(group, committed)
  const rows = await connection.rows<Measured & { owner: number }>(
    `SELECT owner, ${FIGURES_AS_JSON} AS figures, any(owner_root) AS root, any(owner_hours) AS hours
     FROM ${rootsBy(line, where)} GROUP BY owner`,
  )
  const byLine = new Map(rows.map((row) => [row.owner, row]))
  const measures = group.map((_, index) => toMeasure(byLine.get(index) ?? NO_EVENTS))
  if (group[0].aggregation === "sum" || rows.length === 0) return measures
  const totals = await totalLines(connection, group, committed)
  return measures.map((measure, index) => ({ ...measure, total: totals[index].total }))
}

export async function measure(
  connection: Connection,
  selection: SinkSelection,
  committed: Committed,
): Promise<SinkMeasure> {
  if (selection.subject === null) return measureAllSubjects(connection, selection, committed)
  return (await measureLines(connection, [selection], committed))[0]
}
