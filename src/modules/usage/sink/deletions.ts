import type { Sql } from "."
import { DAY_MS, MINUTE_MS } from "../../../core/time"
import { waitUpTo } from "./commits"
import type { EventStore } from "./event-store"

const DELETE_SECONDS = 15 * 60
const REPEATS_AT_ONCE = 100

type Deletion = { subject: string; sequence: number; before: number | null }

// Bounded by a sequence number, so that one that runs late spares what the subject has recorded since.
function apply(store: EventStore, { subject, sequence, before }: Deletion): Promise<void> {
  return before === null ? store.erase(subject, sequence) : store.clearMetadata(subject, sequence, before)
}

/** Erases a locked subject, or with `before` clears its metadata. */
export async function deleteFromStore(
  transaction: Sql,
  sinkId: string,
  store: EventStore,
  subject: string,
  before: number | null,
): Promise<void> {
  await waitUpTo(transaction, DELETE_SECONDS)
  const [deletion] = await transaction.query<Deletion>(
    `insert into usage_sink_deletion
     values ($1, nextval('usage_sequence'), $2, $3, usage_now(), usage_now() + ${MINUTE_MS})
     returning subject, sequence, before_ms as before`,
    [sinkId, subject, before],
  )
  await apply(store, deletion)
}

/** An insert that was given up may land after a deletion. It never counts, but it must not stay on the disk. */
export async function repeatDeletions(sql: Sql, sinkId: string, store: EventStore): Promise<void> {
  const due = await sql.query<Deletion & { now: number }>(
    `select subject, sequence, before_ms as before, usage_now() as now from usage_sink_deletion
     where sink = $1 and due_ms <= (select usage_now()) order by due_ms limit ${REPEATS_AT_ONCE}`,
    [sinkId],
  )
  for (const deletion of due) {
    await apply(store, deletion)
    await sql.query(
      `with over as (delete from usage_sink_deletion where sequence = $1 and asked_ms + ${DAY_MS} <= $2)
       update usage_sink_deletion set due_ms = asked_ms + least(4 * ($2 - asked_ms), ${DAY_MS})
       where sequence = $1 and asked_ms + ${DAY_MS} > $2`,
      [deletion.sequence, deletion.now],
    )
  }
}
