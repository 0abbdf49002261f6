import { DAY_MS, MINUTE_MS } from "../../../../core/time"
import type { Sql } from "../../database/sql"
import type { StoredEvent } from "../sink"
import type { EventStore } from "./event-store"

const REPEATS_AT_ONCE = 100

/** Without `before`, an erasure. */
type Deletion = { subject: string; sequence: number; before: number | null }

/**
 * A store cannot take a deletion back, and may need minutes for one. So the transaction that holds the subject's
 * lock only notes it, and it is carried out after the commit.
 */
export class Deletions {
  private readonly running = new Map<number, Promise<void>>()

  constructor(
    private readonly sinkId: string,
    private readonly store: EventStore,
  ) {}

  async note(transaction: Sql, subject: string, before: number | null): Promise<void> {
    await transaction.query(
      `insert into usage_sink_deletion (sink, sequence, subject, before_ms, asked_ms, due_ms, pending)
       select $1, nextval('usage_sequence'), $2, $3, usage_now(), usage_now() + ${MINUTE_MS},
         exists (select from usage_sink_meter where sink = $1 and subject_id = usage_subject_id($2))
       from usage_enter_epoch()`,
      [this.sinkId, subject, before],
    )
  }

  /** Those of `subjects` that still have rows to remove. Null stands for any subject. */
  pending(sql: Sql, subjects: (string | null)[]): Promise<Deletion[]> {
    return sql.query(
      `select subject, sequence, before_ms as before from usage_sink_deletion
       where pending and sink = $1 and ($2::text[] is null or subject = any ($2))`,
      [this.sinkId, subjects.includes(null) ? null : subjects],
    )
  }

  async asIfDone(sql: Sql, events: StoredEvent[]): Promise<StoredEvent[]> {
    if (events.length === 0) return events
    const pending = await this.pending(sql, [...new Set(events.map(({ subject }) => subject))])
    return events.flatMap((event) => {
      const own = pending.filter(
        ({ subject, sequence }) => subject === event.subject && event.sequence < sequence,
      )
      if (own.some(({ before }) => before === null)) return []
      return own.some(({ before }) => event.occurredAt < before!) ? { ...event, metadata: "" } : event
    })
  }

  /** Bounded by a sequence number, so that one that runs late spares what the subject has recorded since. */
  async apply(sql: Sql, { subject, sequence, before }: Deletion): Promise<void> {
    // Reads that wait for it share one run, or each would start a rewrite of its own.
    if (!this.running.has(sequence)) {
      const run =
        before === null
          ? this.store.erase(subject, sequence)
          : this.store.clearMetadata(subject, sequence, before)
      this.running.set(
        sequence,
        run.finally(() => this.running.delete(sequence)),
      )
    }
    await this.running.get(sequence)
    await sql.query("update usage_sink_deletion set pending = false where sequence = $1", [sequence])
  }

  /** An insert that was given up may land after a deletion. It never counts, but it must not stay on the disk. */
  async repeat(sql: Sql): Promise<void> {
    const due = await sql.query<Deletion & { now: number }>(
      `select subject, sequence, before_ms as before, usage_now() as now from usage_sink_deletion
       where sink = $1 and due_ms <= (select usage_now()) order by due_ms limit ${REPEATS_AT_ONCE}`,
      [this.sinkId],
    )
    for (const deletion of due) {
      await this.apply(sql, deletion)
      await sql.query(
        `with over as (delete from usage_sink_deletion where sequence = $1 and asked_ms + ${DAY_MS} <= $2)
         update usage_sink_deletion set due_ms = asked_ms + least(4 * ($2 - asked_ms), ${DAY_MS})
         where sequence = $1 and asked_ms + ${DAY_MS} > $2`,
        [deletion.sequence, deletion.now],
      )
    }
  }
}
