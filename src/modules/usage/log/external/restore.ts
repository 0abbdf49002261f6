import { UsageError } from "../../../../core/errors"
import { KEY_PREFIX } from "../../../../core/events/key"
import type { Sql } from "../../database/sql"
import { POSTGRES_SINK } from "../../options"
import type { StoredEvent, UsageSink } from "../sink"
import { freezePlacements } from "./placement"

export type Restore = NonNullable<UsageSink["restore"]>

/** How the sink `id` takes the events of a move. */
export function restoreInto(id: string, sink: UsageSink): Restore {
  if (id === POSTGRES_SINK) return restoreIntoPostgres
  if (!sink.restore) throw new UsageError("not_allowed", `to: the sink "${id}" has no restore method`)
  return sink.restore.bind(sink)
}

async function restoreIntoPostgres(transaction: Sql, events: StoredEvent[]): Promise<void> {
  await freezePlacements(transaction)
  await transaction.query("select usage_meter_ids($1)", [[...new Set(events.map(({ meter }) => meter))]])
  const [touched] = await transaction.query<Record<"ids" | "meters" | "instants", number[] | null>>(
    `with given as materialized (
       select usage_subject_id(subject) as subject_id, usage_meter_id(meter) as meter_id, "occurredAt" as occurred_ms,
         quantity, sequence, "recordedAt" as recorded_ms, decode(substr(key, ${KEY_PREFIX.length + 1}), 'hex') as key,
         source, properties, metadata
       from json_to_recordset($1) as e(subject text, meter text, "occurredAt" bigint, quantity bigint, sequence bigint,
         "recordedAt" bigint, key text, source text, properties text, metadata text)
     ), written as (
       insert into usage_log (subject_id, meter_id, occurred_ms, quantity, sequence, recorded_ms, key, source, properties)
       select subject_id, meter_id, occurred_ms, quantity, sequence, recorded_ms, key, source, properties from given
       on conflict (key) do nothing returning key, subject_id, meter_id, occurred_ms
     ), annotated as (
       insert into usage_metadata (subject_id, occurred_ms, key, metadata)
       select subject_id, occurred_ms, key, metadata from given where metadata <> '' and key in (select key from written)
     )
     select json_agg(subject_id) as ids, json_agg(meter_id) as meters, json_agg(occurred_ms) as instants from written`,
    [JSON.stringify(events)],
  )
  // The log's trigger marked these periods with the events' old numbers, which a close under way would clear.
  await transaction.query("select usage_mark_late($1, $2, $3, $3, nextval('usage_sequence'))", [
    touched.ids,
    touched.meters,
    touched.instants,
  ])
}
