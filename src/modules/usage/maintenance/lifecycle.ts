import cluster from "node:cluster"
import { setTimeout as sleep } from "node:timers/promises"
import { isUnavailable } from "../../../core/errors"
import type { Context } from "../context"
import { flushAtExit } from "../ingest/exit-flush"
import type { FlushMode } from "../ingest/flush-mode"
import type { EventQueue } from "../ingest/flusher"
import type { Journal } from "../ingest/journal"
import type { Startup } from "../ingest/recorder"
import type { Replayer } from "../ingest/replay"
import { describePlans } from "../plans/describe"
import type { Maintenance } from "./maintenance"

const LONGEST_TICK_MS = 5_000
const SHORTEST_TICK_MS = 100
const LAST_FLUSH_LIMIT_MS = 8_000
const LAST_FLUSH_RETRIES = 3
const LEAVE_LIMIT_MS = 500

// No plugin code runs in a cluster's primary process, so this cannot be mended from here.
const CLUSTER_ADVICE =
  "`medusa start --cluster` does not pass SIGTERM on to this process. To flush on a stop, signal the whole process group."

/** Starts and stops the background work. Each process has its own timer, since jobs do not run in all of them. */
export class Lifecycle implements Startup {
  private starting: Promise<void> | null = null
  private started = false
  private lastFlush: Promise<boolean> | null = null
  private stopping: Promise<void> | null = null
  private timer: NodeJS.Timeout | undefined
  private readonly onExit = (): void => flushAtExit(this.context, this.ingest.queue, this.ingest.journal)

  constructor(
    private readonly context: Context,
    private readonly ingest: {
      queue: EventQueue
      journal: Journal
      replayer: Replayer
      flushMode: FlushMode
    },
    private readonly maintenance: Maintenance,
  ) {}

  ready(): Promise<void> | null {
    return this.started ? null : (this.starting ??= this.begin())
  }

  async start(): Promise<void> {
    this.context.info(this.ingest.flushMode.reason)
    if (cluster.isWorker) this.context.info(CLUSTER_ADVICE)
    this.context.outbox.open = true
    await this.ready()
    for (const line of describePlans(this.context.plans.lastRead)) this.context.info(line)
    await this.attempt("Replaying the journal", () => this.ingest.replayer.replay())
  }

  /** Medusa may run a hook twice at once and exit when either ends, so both runs get the same promise. */
  async prepareToStop(): Promise<void> {
    await (this.lastFlush ??= this.flushInTime())
  }

  stop(): Promise<void> {
    return (this.stopping ??= this.end())
  }

  private async begin(): Promise<void> {
    process.once("exit", this.onExit)
    await this.attempt("Starting", () => this.maintenance.refresh())
    this.started = true
    this.scheduleTick()
  }

  private scheduleTick(): void {
    if (this.lastFlush) return
    const delay = Math.min(Math.max(this.context.options.flushIntervalMs, SHORTEST_TICK_MS), LONGEST_TICK_MS)
    this.timer = setTimeout(() => {
      void this.attempt("Maintenance", () => this.maintenance.tick()).then(() => this.scheduleTick())
    }, delay).unref()
  }

  /** Whether it got through. */
  private async flushInTime(): Promise<boolean> {
    clearTimeout(this.timer)
    // The event bus may be closing, and a message is safer in the outbox.
    this.context.outbox.open = false
    const flushed = this.attempt("The last flush", () => this.flushWhileReachable())
    return Promise.race([flushed, sleep(LAST_FLUSH_LIMIT_MS, false, { ref: false })])
  }

  /** One stale connection must not leave events on a disk that may go with the process. */
  private async flushWhileReachable(retries = LAST_FLUSH_RETRIES): Promise<void> {
    try {
      await this.ingest.queue.flush()
    } catch (error) {
      if (retries === 0 || this.context.database.down || !isUnavailable(error)) throw error
      await this.flushWhileReachable(retries - 1)
    }
  }

  private async end(): Promise<void> {
    // Other modules' hooks may have recorded since the first flush.
    if (await (this.lastFlush ??= this.flushInTime())) await this.flushInTime()
    process.off("exit", this.onExit)
    // A process that cannot say so in time is soon taken to be dead anyway.
    await Promise.race([
      this.maintenance.leave().catch(() => {}),
      sleep(LEAVE_LIMIT_MS, null, { ref: false }),
    ])
    const left = this.ingest.queue.flushers.reduce((events, { buffer }) => events + buffer.size, 0)
    if (left > 0)
      this.context.warn(`${left} event(s) stay in ${this.ingest.journal.directory} for the next start.`)
    for (const flusher of this.ingest.queue.flushers) flusher.stop()
    this.context.database.stop()
    await this.context.log.close?.()
  }

  private async attempt(activity: string, work: () => Promise<unknown>): Promise<boolean> {
    try {
      await work()
      return true
    } catch (error) {
      if (!this.stopping) this.context.errors.note(activity, error)
      return false
    }
  }
}
