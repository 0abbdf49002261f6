import { randomUUID } from "node:crypto"
import { setTimeout as sleep } from "node:timers/promises"
import type { Context } from "../context"
import type { EventQueue } from "./flusher"

/** A process checks in at least every five seconds. One that misses three turns is taken to be dead. */
const DEAD_AFTER_MS = 15_000
/** A process whose flushes keep failing must not hold up an erasure for ever. */
const LONGEST_WAIT_MS = 30_000
const POLL_MS = 100

/** The other processes on this database. They are reached through a table, since a pooler drops notifications. */
export class Peers {
  private readonly id = randomUUID()

  constructor(
    private readonly context: Context,
    private readonly queue: EventQueue,
  ) {}

  /** Says that this process is alive, and flushes if another has asked for that. */
  async checkIn(): Promise<void> {
    const { database, options } = this.context
    const [{ askedAt }] = await database.checks.query<{ askedAt: number | null }>(
      `insert into usage_process values ($1, $2, usage_now())
       on conflict (id) do update set seen_ms = excluded.seen_ms returning flush_asked_ms as "askedAt"`,
      [this.id, options.flushIntervalMs],
    )
    if (askedAt === null) return
    await this.queue.flush()
    await database.checks.query(
      "update usage_process set flush_asked_ms = null where id = $1 and flush_asked_ms = $2",
      [this.id, askedAt],
    )
  }

  async leave(): Promise<void> {
    await this.context.database.checks.query("delete from usage_process where id = $1", [this.id])
  }

  async forgetTheDead(): Promise<void> {
    await this.context.database.checks.query(
      `delete from usage_process where id = any (array(
         select id from usage_process where seen_ms < usage_now() - $1 for update skip locked))`,
      [DEAD_AFTER_MS],
    )
  }

  /** Waits for the live processes that keep events longer than this one to store what they have accepted. */
  async flushSlowerOnes(): Promise<void> {
    const { database, options } = this.context
    const asked = await database.checks.query<{ id: string }>(
      `update usage_process set flush_asked_ms = greatest(usage_now(), flush_asked_ms + 1) where id = any (array(
         select id from usage_process where flush_interval_ms > $1 order by id for update)) returning id`,
      [options.flushIntervalMs],
    )
    const deadline = performance.now() + LONGEST_WAIT_MS
    for (let pending = asked; pending.length > 0 && performance.now() < deadline; await sleep(POLL_MS)) {
      pending = await database.checks.query(
        "select id from usage_process where id = any ($1) and flush_asked_ms is not null and seen_ms > usage_now() - $2",
        [pending.map(({ id }) => id), DEAD_AFTER_MS],
      )
    }
  }
}
