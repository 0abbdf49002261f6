import type { Sql } from "../../database/sql"
import type { StoredEvent } from "../sink"
import type { Committed, EventStore } from "./event-store"

export async function readCommitted(sql: Sql): Promise<Committed> {
  const [{ ranges }] = await sql.query<{ ranges: Committed | null }>(
    `select json_agg(array[lower(inserts), upper(inserts)] order by inserts) as ranges
     from unnest((select range_agg(inserts) from usage_sink_commit)) as inserts`,
  )
  return ranges ?? []
}

type Stretch = { subject: string; meter: string; first: number; last: number }

/** For each subject and meter among the events, its first and last instant. */
function stretchesOf(events: StoredEvent[]): Stretch[] {
  const stretches = new Map<string, Stretch>()
  for (const { subject, meter, occurredAt } of events) {
    const id = `${meter}\n${subject}`
    const stretch = stretches.get(id)
    if (stretch) {
      stretch.first = Math.min(stretch.first, occurredAt)
      stretch.last = Math.max(stretch.last, occurredAt)
    } else {
      stretches.set(id, { subject, meter, first: occurredAt, last: occurredAt })
    }
  }
  return [...stretches.values()]
}

/** Going back to the savepoint frees the lock. Nobody waits for another lock while holding it, so it cannot deadlock. */
async function inTurn(transaction: Sql, sinkId: string, work: () => Promise<void>): Promise<void> {
  await transaction.query("savepoint turn")
  await transaction.query(
    "select pg_advisory_xact_lock('usage_sink_commit'::regclass::oid::integer, hashtext($1))",
    [sinkId],
  )
  await work()
  await transaction.query("rollback to savepoint turn; release savepoint turn")
}

/**
 * The rows count from the moment that the transaction commits, which holds their subjects' locks. So an
 * insert that timed out, or whose process died, never counts, whenever it reaches the store.
 */
export async function insertAndCommit(
  transaction: Sql,
  sinkId: string,
  store: EventStore,
  events: StoredEvent[],
  subjectIds: Map<string, number>,
): Promise<void> {
  if (events.length === 0) return
  const [{ insert }] = await transaction.query<{ insert: number }>(
    "select nextval('usage_sink_insert') as insert from usage_enter_epoch()",
  )
  if (store.oneInsertAtATime) await inTurn(transaction, sinkId, () => store.insert(events, insert))
  else await store.insert(events, insert)

  const stretches = stretchesOf(events)
  const meters = [...new Set(stretches.map(({ meter }) => meter))]
  await transaction.query(
    `with meters as materialized (select usage_meter_ids($3) as ids), noted as (
       insert into usage_sink_meter
       select $1, subject_id, ids[meter] from meters, unnest($4::integer[], $5::integer[]) as s(subject_id, meter)
       on conflict do nothing
     )
     select usage_commit_insert($2), usage_mark_late(
       $4, array(select ids[meter] from meters, unnest($5::integer[]) as meter), $6, $7, nextval('usage_sequence'))`,
    [
      sinkId,
      insert,
      meters,
      stretches.map(({ subject }) => subjectIds.get(subject)),
      stretches.map(({ meter }) => meters.indexOf(meter) + 1),
      stretches.map(({ first }) => first),
      stretches.map(({ last }) => last),
    ],
  )
}
