import type { Sql } from "../../database/sql"
import type { BreakdownCell, BreakdownQuery } from "../sink"
import { selectionRecord } from "./encoding"

export function breakdown(sql: Sql, query: BreakdownQuery): Promise<BreakdownCell[]> {
  return sql.query(
    `select bucket, (select name from usage_subject where id = subject_id) as subject, source, group_values as "values",
       total, event_count as "eventCount"
     from usage_cells(json_populate_record(null::usage_selection, $1), $2, $3, $4, $5)
     where not $7 or group_values::jsonb @> '[null]' limit $6`,
    [
      JSON.stringify(selectionRecord(query)),
      query.edges,
      query.bySubject,
      query.byProperties,
      query.bySource ?? false,
      query.limit,
      query.onlyLacking ?? false,
    ],
  )
}
