import { keyBytes } from "../../../../core/events/key"
import type { Sql } from "../../database/sql"
import type { EventQuery, StoredEvent } from "../sink"
import { selectionRecord } from "./encoding"

// Subqueries, not joins: each is one index lookup whatever the planner thinks of the tables' sizes.
const COLUMNS = `
  'uev_' || encode(l.key, 'hex') as key, l.quantity, l.occurred_ms as "occurredAt", l.recorded_ms as "recordedAt",
  l.sequence, l.source, l.properties`
const METER = "(select name from usage_meter where id = l.meter_id)"
const SUBJECT = "(select name from usage_subject where id = l.subject_id)"
const METADATA = `coalesce((select metadata from usage_metadata m
  where (m.subject_id, m.occurred_ms, m.key) = (l.subject_id, l.occurred_ms, l.key)), '')`

export function find(sql: Sql, keys: string[]): Promise<StoredEvent[]> {
  return sql.query(
    `select ${COLUMNS}, ${METER} as meter, ${SUBJECT} as subject, ${METADATA} as metadata
     from generate_series(1, length($1::bytea), 32) as start,
       lateral (select * from usage_log where key = substring($1::bytea, start, 32) offset 0) l`,
    [keyBytes(keys)],
  )
}

export function list(sql: Sql, query: EventQuery): Promise<StoredEvent[]> {
  const { meter, subject, after, limit, withMetadata, newestFirst } = query
  return sql.query(
    `select ${COLUMNS}, $5::text as meter, coalesce($6, ${SUBJECT}) as subject,
       ${withMetadata ? METADATA : "''"} as metadata
     from ${newestFirst ? "usage_page_back" : "usage_page"}(json_populate_record(null::usage_selection, $1), $2, $3, $4) l`,
    [
      JSON.stringify(selectionRecord(query)),
      after?.occurredAt ?? (newestFirst ? query.to : -1),
      keyBytes(after ? [after.key] : []),
      limit,
      meter,
      subject,
    ],
  )
}
