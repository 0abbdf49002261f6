import { hash } from "node:crypto"
import type { Sql } from "../../database/sql"
import type { SinkMeasure, SinkSelection } from "../sink"
import { selectionRecord } from "./encoding"

export type MeasureRow = Record<"event_count" | "first_ms" | "last_ms" | "last_sequence", number | null> & {
  total: bigint | null
  arrivals: bigint | null
  root: Buffer
  hours: Buffer | null
  behind?: boolean
}

export function toMeasure(row: MeasureRow): SinkMeasure {
  return {
    total: row.total ?? 0n,
    eventCount: row.event_count ?? 0,
    firstOccurredAt: row.first_ms,
    lastOccurredAt: row.last_ms,
    lastSequence: row.last_sequence ?? 0,
    arrivals: row.arrivals ?? 0n,
    root: row.root.toString("hex"),
    hours: row.hours ?? Buffer.alloc(0),
    behind: row.behind,
  }
}

export const NO_EVENTS: SinkMeasure = {
  total: 0n,
  eventCount: 0,
  firstOccurredAt: null,
  lastOccurredAt: null,
  lastSequence: 0,
  arrivals: 0n,
  root: hash("sha256", ""),
  hours: Buffer.alloc(0),
}

export async function measure(
  sql: Sql,
  selections: SinkSelection[],
  options: { fromRows: boolean },
): Promise<SinkMeasure[]> {
  if (selections.length === 0) return []
  // Shaped here, since planning a list of expressions costs as much as a small read does.
  const rows = await sql.query<MeasureRow>("select * from usage_measure($1, $2)", [
    JSON.stringify(selections.map(selectionRecord)),
    options.fromRows,
  ])
  return rows.map(toMeasure)
}

export async function metersOf(sql: Sql, subjects: string[]): Promise<string[][]> {
  const rows = await sql.query<{ meters: string[] }>(
    `select to_json(array(
       select (select name from usage_meter where id = found) from usage_logged_meters(subject_id) as found)) as meters
     from (select usage_subject_id(subject) as subject_id from unnest($1::text[]) as subject offset 0) s`,
    [subjects],
  )
  return rows.map(({ meters }) => meters)
}
