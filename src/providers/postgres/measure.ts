import type { SinkMeasure, SinkSelection, Sql } from "../../modules/usage/sink"
import { selectionRecord } from "./encoding"

export function measure(
  sql: Sql,
  selections: SinkSelection[],
  options: { fromRows: boolean },
): Promise<SinkMeasure[]> {
  return sql.query(
    `select coalesce(total, 0) as total, coalesce(event_count, 0) as "eventCount", first_ms as "firstOccurredAt",
       last_ms as "lastOccurredAt", coalesce(last_sequence, 0) as "lastSequence", encode(root, 'hex') as root,
       coalesce(hours, '') as hours, behind
     from usage_measure($1, $2)`,
    [JSON.stringify(selections.map(selectionRecord)), options.fromRows],
  )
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
