import { cancelStatement, cut, unavailable } from "./driver"
import type { Connection, Pool } from "./driver"

const TICK_MS = 250
const SUSPECT_AFTER_MS = 750
const PROBE_WHILE_DOWN_MS = 1_000
const PROBE_TIMEOUT_MS = 2_000
const TOO_MANY_CONNECTIONS = "53300"
// Ends a wait for a lock that nobody frees, and behind a pooler, whose server cannot be seen, a dead connection.
const TIME_LIMIT_MS = { short: 20_000, long: 30 * 60_000 }

export type Operation = {
  startedAt: number
  patience: keyof typeof TIME_LIMIT_MS
  /** The statement in flight. `strikes` counts the probes in a row that found it overdue, or its server idle. */
  statement: { connection: Connection; sentAt: number; strikes: number } | null
  abort(error: Error): void
}

/** `busy` lists the server's working processes, when this connection can see them. */
type Probe = { answered: false; cause: string } | { answered: true; busy: number[] | null }

/**
 * Tells a database that is gone from one that is busy, which no timeout can. While anything has waited for
 * a while, it asks on a connection of its own, outside the pool, and aborts what waits if nobody answers.
 */
export class Watchdog {
  down = false
  private readonly operations = new Set<Operation>()
  private timer: NodeJS.Timeout | null = null
  private answeredAt = 0
  private probedAt = 0
  private stopped = false

  constructor(private readonly pool: Pool) {}

  watch(operation: Operation): void {
    this.operations.add(operation)
    this.schedule()
  }

  forget(operation: Operation): void {
    this.operations.delete(operation)
  }

  noteAnswer(): void {
    this.answeredAt = performance.now()
    this.down = false
  }

  stop(): void {
    this.stopped = true
    for (const operation of this.operations) operation.abort(unavailable("the application is stopping"))
  }

  private schedule(): void {
    this.timer ??= setTimeout(() => {
      void this.check().finally(() => {
        this.timer = null
        if (this.operations.size > 0 || (this.down && !this.stopped)) this.schedule()
      })
    }, TICK_MS).unref()
  }

  private async check(): Promise<void> {
    const startedAt = performance.now()
    const [oldest] = this.operations
    const suspect = oldest && startedAt - Math.max(oldest.startedAt, this.probedAt) >= SUSPECT_AFTER_MS
    const mayBeBack = this.down && (oldest || startedAt - this.probedAt >= PROBE_WHILE_DOWN_MS)
    if (!suspect && !mayBeBack) return

    const probe = await this.probe()
    this.probedAt = performance.now()
    if (!probe.answered && this.answeredAt < startedAt) {
      this.down = true
      for (const operation of this.operations) operation.abort(unavailable(probe.cause))
      return
    }
    this.down = false
    for (const { statement, patience, abort } of this.operations) {
      if (!statement || statement.sentAt > startedAt) continue
      const idle = probe.answered && probe.busy && !probe.busy.includes(statement.connection.processID)
      const overdue = startedAt - statement.sentAt > TIME_LIMIT_MS[patience]
      statement.strikes = idle || overdue ? statement.strikes + 1 : 0
      if (statement.strikes >= 2) abort(unavailable("a connection went silent"))
      else if (overdue) cancelStatement(statement.connection)
    }
  }

  private async probe(): Promise<Probe> {
    const connection = new this.pool.driver.Client(this.pool.connectionSettings)
    connection.on("error", () => {})
    // After the next poll, so that a stalled event loop is not taken for a silent server.
    const timeout = setTimeout(() => setImmediate(cut, connection), PROBE_TIMEOUT_MS)
    let connected = false
    try {
      await connection.connect()
      connected = true
      const { rows } = await connection.query<{ pid: number; busy: number[] }>(
        "select pg_backend_pid() as pid, array(select pid from pg_stat_activity where state not like 'idle%') as busy",
      )
      return { answered: true, busy: rows[0].pid === connection.processID ? rows[0].busy : null }
    } catch (error) {
      const { code } = error as { code?: string }
      // A pooler whose servers are all in use lets a client in, and makes its query wait until we give up.
      const queued = connected && connection.__knex__disposed !== undefined
      return queued || code === TOO_MANY_CONNECTIONS
        ? { answered: true, busy: null }
        : { answered: false, cause: code ?? "no answer" }
    } finally {
      void connection.end().finally(() => clearTimeout(timeout))
    }
  }
}
