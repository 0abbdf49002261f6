import type { Context } from "../context"
import type { CatchUp } from "../ingest/catch-up"
import type { EventQueue } from "../ingest/flusher"
import type { Replayer } from "../ingest/replay"
import { pruneConflicts } from "../notices/problems"
import { dimensionsOf } from "./dimensions"
import { pruneQuotaRows } from "../quotas/store"
import type { ThresholdWatch } from "../quotas/thresholds"

/** Background work, on each process's timer and in the `usage-flush` job. It only calls each feature's own. */
export class Maintenance {
  constructor(
    private readonly context: Context,
    private readonly ingest: { queue: EventQueue; replayer: Replayer },
    private readonly catchUp: CatchUp,
    private readonly thresholds: ThresholdWatch,
  ) {}

  async flush(): Promise<void> {
    await this.catchUp.beforeRead()
    await this.thresholds.check()
  }

  /** Learns what other processes may have changed. */
  async refresh(): Promise<void> {
    await this.catchUp.identifyDatabase()
    await this.context.database.clock.read()
    await this.catchUp.peers.checkIn()
    // In case the boot met an outage.
    await this.context.plans.storeOptions(this.context.database.writes)
    await this.thresholds.findMeters()
  }

  async tick(): Promise<void> {
    const { database, options, outbox } = this.context
    await this.refresh()
    try {
      // A live writer has flushed a file by then, so what is left is a dead one's.
      await this.ingest.replayer.replay(Date.now() - options.flushIntervalMs)
    } finally {
      // These need only Postgres, and a replay may have failed on another sink.
      await this.catchUp.drainInbox()
      await this.thresholds.check()
      if (await outbox.hasMessages(database.checks)) await outbox.deliver()
    }
  }

  /** Tells other processes not to wait for this one. */
  leave(): Promise<void> {
    return this.catchUp.peers.leave()
  }

  /** What needs only Postgres comes first, in case another sink is down. */
  async run(): Promise<void> {
    const { database, log, options, plans } = this.context
    const [postgres, ...others] = this.ingest.queue.flushers
    await postgres.flush()
    await this.tick()
    await this.catchUp.peers.forgetTheDead()
    await pruneConflicts(database.writes)
    await pruneQuotaRows(database.writes)
    await log.cacheTotals(database.writes, dimensionsOf(options, await plans.read(database.writes)))
    await log.maintain?.(database.writes)
    for (const flusher of others) await flusher.flush()
  }
}
