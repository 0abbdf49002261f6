import { randomUUID } from "node:crypto"
import { messageOf, UsageError } from "../../../core/errors"
import { parseEvent, toKeyedEvent } from "../../../core/events/event"
import type { KeyedEvent } from "../../../core/events/event"
import { MAX_NAME_LENGTH } from "../../../core/input"
import { iso } from "../../../core/time"
import type { Context } from "../context"
import { SubjectsBusy } from "../database/busy"
import { databaseNow } from "../database/locks"
import type { Sql } from "../database/sql"
import { reportProblems } from "../notices/problems"
import type { NewProblem } from "../notices/problems"
import { checkAggregation } from "./meter-rules"

const ROWS_AT_ONCE = 5_000

type InboxRow = {
  occurredAt: number
  meter: string
  subject: string | null
  quantity: number | null
  given: string | null
  source: string
  problem: string | null
}

function toEvent({ options }: Context, row: InboxRow): KeyedEvent {
  if (row.problem) throw new UsageError("invalid_data", row.problem)
  if (row.quantity === null)
    throw new UsageError("invalid_data", `${row.source}.quantity: must be a whole number, zero or more`)
  const parsed = parseEvent(
    { meter: row.meter, subject: row.subject, quantity: row.quantity },
    row.source,
    row.occurredAt,
  )
  checkAggregation(options, parsed, row.source)
  // The key needs no identity: a row leaves the inbox in the transaction that puts it in the log.
  return toKeyedEvent(parsed, 0, { now: row.occurredAt })
}

function toProblem(row: InboxRow, error: unknown): NewProblem {
  const { meter, subject } = row
  const event = { meter, subject, quantity: row.given, occurredAt: iso(row.occurredAt) }
  return { kind: "set_aside", meter, subject, reason: messageOf(error), event, fingerprint: randomUUID() }
}

/** A failed statement then leaves the transaction usable, so that a rejected row can be set aside in it. */
function withSavepoints(transaction: Sql): Sql {
  return {
    transaction: (work) => work(withSavepoints(transaction)),
    async query<Row>(text: string, values?: unknown[]): Promise<Row[]> {
      await transaction.query("savepoint attempt")
      return transaction.query<Row>(text, values).catch(async (error) => {
        await transaction.query("rollback to savepoint attempt")
        throw error
      })
    },
  }
}

export async function inboxHasRows(sql: Sql): Promise<boolean> {
  return (await sql.query("select from usage_inbox limit 1")).length > 0
}

/** Moves what metered tables have committed so far into the log. With `onlyFor`, it waits for no other subject. */
export async function drainInbox(context: Context, onlyFor?: string): Promise<void> {
  const { database, writer } = context
  const startedAt = await databaseNow(database.writes)
  const skipped: string[] = []
  for (let moved = ROWS_AT_ONCE; moved === ROWS_AT_ONCE;) {
    moved = await database.writes.transaction(async (sql) => {
      // One at a time, so that a read waits for rows that another process is moving.
      await sql.query("select pg_advisory_xact_lock('usage_inbox'::regclass::oid::bigint)")
      const rows = await sql.query<InboxRow>(
        `delete from usage_inbox where ctid = any (array(select ctid from usage_inbox
           where occurred_ms <= $1 and (subject = any ($4)) is not true limit $2))
         returning occurred_ms as "occurredAt", meter, left(subject, $3) as subject,
           usage_inbox_quantity(quantity) as quantity, left(quantity, $3) as given, source, problem`,
        [startedAt, ROWS_AT_ONCE, MAX_NAME_LENGTH + 1, skipped],
      )
      const events: KeyedEvent[] = []
      const problems: NewProblem[] = []
      for (const row of rows) {
        try {
          events.push(toEvent(context, row))
        } catch (error) {
          problems.push(toProblem(row, error))
        }
      }
      try {
        await writer.appendOrSetAside(withSavepoints(sql), events)
      } catch (error) {
        // The lane tries the transaction again.
        if (error instanceof SubjectsBusy && onlyFor !== undefined)
          skipped.push(...[...error.subjects].filter((subject) => subject !== onlyFor))
        throw error
      }
      await reportProblems(sql, problems)
      writer.counts.set_aside += problems.length
      if (problems.length > 0)
        context.warn(`${problems.length} row(s) of metered tables were set aside: ${problems[0].reason}`)
      return rows.length
    })
  }
}
