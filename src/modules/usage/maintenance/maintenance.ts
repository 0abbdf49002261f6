import { hashParts } from "../../../core/events/key"
import type { Context } from "../context"
import type { Flushers } from "../ingest/flushers"
import type { Journal } from "../ingest/journal"
import { pruneConflicts } from "../notices/problems"
import type { Replayer } from "../ingest/replay"
import { drainInbox } from "../ingest/inbox"
import { pruneQuotaRows } from "../quotas/store"
import type { ThresholdWatch } from "../quotas/thresholds"
import type { Sql } from "../log/sink"

type Pending = { installation: string; database: string; inbox: boolean; outbox: boolean; counted: string[] }

/** Brings the log up to date: on a timer, for the job, and before whatever reads it. */
export class Upkeep {
  private inboxInUse = false

  constructor(
    private readonly context: Context,
    private readonly flushers: Flushers,
    private readonly journal: Journal,
    private readonly replayer: Replayer,
    private readonly thresholds: ThresholdWatch,
  ) {}

  /** With `meter`, for a read of that meter alone. */
  async beforeRead(meter?: string): Promise<void> {
    await this.flushers.flush(meter)
    const [{ inbox }] = await this.context.database.reads.query<Pending>(
      "select exists (select from usage_inbox) as inbox",
    )
    if (inbox) await this.drainInbox()
  }

  /** As `beforeRead` and then `read`, but in one round trip for a host that has never metered a table. */
  async readCurrent<Result extends { behind?: boolean }>(
    meter: string,
    read: () => Promise<Result>,
  ): Promise<Result> {
    if (!this.inboxInUse) {
      await this.flushers.flush(meter)
      const result = await read()
      if (!result.behind) return result
      this.inboxInUse = true
    }
    await this.beforeRead(meter)
    return read()
  }

  /** A bill also takes in what other processes on this disk have queued or left behind. */
  async beforeBilling(): Promise<void> {
    if (this.journal.database === null) await this.survey()
    await this.replayer.replay()
    await this.beforeRead()
  }

  async flush(): Promise<void> {
    await this.beforeRead()
    await this.thresholds.check()
  }

  /** Asks which database this is, since a restore can change that, and what waits in it. */
  async survey(sql: Sql = this.context.database.checks): Promise<Pending> {
    const [pending] = await sql.query<Pending>(
      `select usage_installation() as installation, current_database() as database,
         exists (select from usage_inbox) as inbox, exists (select from usage_outbox) as outbox,
         to_json(array(select name from usage_meter m
           where exists (select from usage_counter where meter_id = m.id order by subject_id limit 1 offset 0))) as counted`,
    )
    this.journal.database = hashParts([pending.installation, pending.database]).slice(0, 16)
    this.thresholds.watch(pending.counted)
    return pending
  }

  async tick(): Promise<void> {
    const pending = await this.survey()
    try {
      // A live writer has flushed a file by then, so what is left is a dead one's.
      await this.replayer.replay(Date.now() - this.context.options.flushIntervalMs)
    } finally {
      // These need only Postgres, and a replay may have failed on another sink.
      if (pending.inbox) await this.drainInbox()
      await this.thresholds.check()
      if (pending.outbox) await this.context.outbox.deliver()
    }
  }

  async run(): Promise<void> {
    const { database, sinks } = this.context
    await this.flushers.postgres.flush()
    await this.tick()
    await pruneConflicts(database.reads)
    await pruneQuotaRows(database.reads)
    for (const sink of sinks.all) await sink.maintain?.(database.reads)
    await this.flushers.outside?.flush()
  }

  private drainInbox(): Promise<void> {
    return drainInbox(this.context, (events, statuses) => this.thresholds.note(events, statuses))
  }
}
