import type { Sql } from "../../database/sql"
import type { LevelCell, LevelQuery } from "../sink"
import { selectionRecord } from "./encoding"

type Row = Omit<LevelCell, "changes"> &
  Record<"position" | "lastAt" | "lastLevel" | "peak", number> & {
    firstAt: number | null
    lastKey: string
    integral: bigint
  }

/** One statement for all the queries, since the billing job asks for hundreds of periods at once. */
export async function levels(sql: Sql, queries: LevelQuery[]): Promise<LevelCell[][]> {
  const asked = queries.map((query, position) => ({
    position,
    selection: selectionRecord(query),
    edges: query.edges,
    by_source: query.bySource ?? false,
    by_properties: query.byProperties,
    most: query.limit,
  }))
  const rows = await sql.query<Row>(
    `select q.position, (select name from usage_subject where id = subject_id) as subject, source,
       group_values as "values", bucket, event_count as "eventCount", last_sequence as "lastSequence",
       first_ms as "firstAt", last_ms as "lastAt", 'uev_' || encode(last_key, 'hex') as "lastKey",
       last_level as "lastLevel", peak, integral
     from json_to_recordset($1) as q(
         position integer, selection usage_selection, edges bigint[], by_source boolean, by_properties text[], most integer),
       lateral (select * from usage_level_cells(selection, edges, by_source, by_properties) limit most) cell`,
    [JSON.stringify(asked)],
  )
  const cells = queries.map((): LevelCell[] => [])
  for (const { position, firstAt, lastAt, lastKey, lastLevel, peak, integral, ...cell } of rows) {
    const last = { key: lastKey, quantity: lastLevel, occurredAt: lastAt }
    cells[position].push({ ...cell, changes: firstAt === null ? null : { firstAt, last, peak, integral } })
  }
  return cells
}
