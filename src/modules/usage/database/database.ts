import { isUnavailable } from "../../../core/errors"
import { columnTypes, cut, translate } from "./driver"
import type { Connection, Pool } from "./driver"
import { SHARDS } from "./shards"
import { Slots } from "./slots"
import type { Sql } from "./sql"
import { Watchdog } from "./watchdog"
import type { Operation } from "./watchdog"

// The timeout frees the subjects that a frozen or cut-off process has locked.
const BEGIN = "begin isolation level read committed; set local idle_in_transaction_session_timeout = '10s'"

type Query = Sql["query"]

/**
 * The host's connection pool, of which metering takes at most half. Each kind of work has a lane of its own,
 * so that a long read delays neither a flush nor a quota decision.
 */
export class Database {
  readonly appends: Sql
  readonly decisions: Sql
  /** Short reads that a caller or a timer waits for. */
  readonly checks: Sql
  readonly reads: Sql
  /** Every change but appends and decisions: periods, subscriptions, corrections and erasures. */
  readonly writes: Sql
  private readonly share: Slots
  private readonly watchdog: Watchdog

  constructor(readonly pool: Pool) {
    const share = Math.max(1, Math.floor((pool.pool?.max ?? 10) / 2))
    this.share = new Slots(share)
    this.watchdog = new Watchdog(pool)
    this.appends = this.lane(SHARDS, "short")
    this.decisions = this.lane(1, "short")
    this.checks = this.lane(1, "short")
    this.writes = this.reads = this.lane(Math.max(1, share - 3), "long")
  }

  /** Known not to answer, as opposed to busy. */
  get down(): boolean {
    return this.watchdog.down
  }

  /** Fails whatever still waits. */
  stop(): void {
    this.watchdog.stop()
  }

  /** A way to the database for one kind of work, which takes at most `width` connections. */
  lane(width: number, patience: Operation["patience"]): Sql {
    const slots = new Slots(width)
    return {
      query: (text, values) => this.run(slots, patience, (query) => query(text, values)),
      transaction: (work) => this.run(slots, patience, (query) => inTransaction(query, work)),
    }
  }

  private run<Result>(
    lane: Slots,
    patience: Operation["patience"],
    work: (query: Query) => Promise<Result>,
  ): Promise<Result> {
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
        for (const slots of [lane, this.share]) {
          await slots.take(aborted)
          held.push(slots)
        }
        connection = await this.pool.acquireConnection().catch((error) => Promise.reject(translate(error)))
        return await work(query)
      } finally {
        if (connection) void this.pool.releaseConnection(connection)
        connection = undefined
        for (const slots of held) slots.release()
      }
    }

    this.watchdog.watch(operation)
    return Promise.race([use(), aborted]).finally(() => this.watchdog.forget(operation))
  }
}

async function inTransaction<Result>(query: Query, work: (sql: Sql) => Promise<Result>): Promise<Result> {
  let hasBegun = false
  const transaction: Sql = {
    async query(text, values) {
      if (hasBegun) return query(text, values)
      hasBegun = true
      // A first statement that has no parameters can share the round trip.
      if (!values) return query(`${BEGIN}; ${text}`)
      await query(BEGIN)
      return query(text, values)
    },
    transaction: (nested) => nested(transaction),
  }
  try {
    const result = await work(transaction)
    if (hasBegun) await query("commit")
    return result
  } catch (error) {
    // If this fails the connection is cut, which also rolls back.
    if (hasBegun) await query("rollback").catch(() => {})
    throw error
  }
}
