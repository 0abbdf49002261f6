import { AsyncLocalStorage } from "node:async_hooks"
import { isUnavailable } from "../../../core/errors"
import { whenFree } from "./busy"
import { DatabaseClock } from "./clock"
import { cancelStatement, columnTypes, cut, translate } from "./driver"
import type { Connection, Pool } from "./driver"
import { SHARDS } from "./shards"
import { Slots } from "./slots"
import type { Sql } from "./sql"
import { sessionOn } from "./transaction"
import type { Query } from "./transaction"
import { Watchdog } from "./watchdog"
import type { Operation } from "./watchdog"

/**
 * The host's connection pool, of which metering takes at most half. Each kind of work has a lane of its own,
 * so that a long read delays no flush, quota decision or bill.
 */
export class Database {
  readonly appends: Sql
  readonly decisions: Sql
  /** Short reads that a caller or a timer waits for. */
  readonly checks: Sql
  readonly reads: Sql
  /** Every change but appends and decisions: periods, subscriptions, corrections and erasures. */
  readonly writes: Sql
  /** For `underLongLock`. One at a time, which leaves a connection to the other writes. */
  readonly longWrites: Sql
  readonly clock: DatabaseClock
  private readonly share: Slots
  private readonly watchdog: Watchdog
  private readonly readSignal = new AsyncLocalStorage<AbortSignal>()

  constructor(readonly pool: Pool) {
    const share = Math.max(1, Math.floor((pool.pool?.max ?? 10) / 2))
    this.share = new Slots(share)
    this.watchdog = new Watchdog(pool)
    this.appends = this.shortLane(SHARDS)
    this.decisions = this.shortLane(1)
    this.checks = this.shortLane(1)
    this.clock = new DatabaseClock(this.checks)
    // Together they leave a connection to the short lanes.
    const long = new Slots(Math.max(1, share - 1))
    const writes = new Slots(SHARDS)
    this.reads = this.longLane([new Slots(Math.max(1, share - 3)), long], () => this.readSignal.getStore())
    this.writes = this.longLane([writes, long])
    this.longWrites = this.longLane([new Slots(1), writes, long])
  }

  /** Known not to answer, as opposed to busy. */
  get down(): boolean {
    return this.watchdog.down
  }

  /** Fails whatever still waits. */
  stop(): void {
    this.watchdog.stop()
  }

  /** Once `signal` aborts, the statements that `work` runs on `reads` fail, and the server stops working on them. */
  cancelReadsOn<Result>(signal: AbortSignal, work: () => Promise<Result>): Promise<Result> {
    return this.readSignal.run(signal, work)
  }

  /** For work that serves many subjects at once. It fails with `SubjectsBusy`, so that it can go on without them. */
  shortLane(width: number): Sql {
    const lane = [new Slots(width)]
    return sqlOf((work) => this.run(lane, "short", work))
  }

  private longLane(lane: Slots[], signal?: () => AbortSignal | undefined): Sql {
    return sqlOf((work) => whenFree(() => this.run(lane, "long", work, signal?.())))
  }

  private run<Result>(
    lane: Slots[],
    patience: Operation["patience"],
    work: (sql: Sql) => Promise<Result>,
    signal?: AbortSignal,
  ): Promise<Result> {
    if (signal?.aborted) return Promise.reject(signal.reason)
    let connection: Connection | undefined
    let failure: Error | undefined
    const { promise: aborted, reject } = Promise.withResolvers<never>()
    const operation: Operation = {
      startedAt: performance.now(),
      patience,
      statement: null,
      abort: (error) => {
        failure = error
        if (connection) cut(connection)
        reject(error)
      },
    }

    const query: Query = async <Row>(text: string, values?: unknown[]) => {
      if (failure) throw failure
      operation.statement = { connection: connection!, sentAt: performance.now(), strikes: 0 }
      try {
        const answer = await connection!.query({ text, values, types: columnTypes })
        this.watchdog.noteAnswer()
        // Several statements in one text give a list of results.
        return [answer].flat().at(-1)!.rows as Row[]
      } catch (cause) {
        const error = translate(cause)
        // A new connection may reach a server that this one does not, as after a failover.
        if (isUnavailable(error)) cut(connection!)
        throw error
      } finally {
        operation.statement = null
      }
    }

    const use = async (): Promise<Result> => {
      const held: Slots[] = []
      try {
        for (const slots of [...lane, this.share]) {
          await slots.take(aborted)
          held.push(slots)
        }
        connection = await this.pool.acquireConnection().catch((error) => Promise.reject(translate(error)))
        return await work(await sessionOn(this.pool, connection!, query))
      } finally {
        if (connection) void this.pool.releaseConnection(connection)
        connection = undefined
        for (const slots of held) slots.release()
      }
    }

    const cancel = (): void => {
      if (operation.statement) cancelStatement(operation.statement.connection)
      operation.abort(signal!.reason)
    }
    signal?.addEventListener("abort", cancel)
    this.watchdog.watch(operation)
    return Promise.race([use(), aborted]).finally(() => {
      signal?.removeEventListener("abort", cancel)
      this.watchdog.forget(operation)
    })
  }
}

function sqlOf(run: <Result>(work: (sql: Sql) => Promise<Result>) => Promise<Result>): Sql {
  return {
    query: (text, values) => run((sql) => sql.query(text, values)),
    transaction: (work) => run((sql) => sql.transaction(work)),
  }
}
