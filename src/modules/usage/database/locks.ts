import type { Database } from "./database"
import type { Sql } from "./sql"

export type Locked = { ids: number[]; now: number }

/** Locks subjects until the transaction ends, creating those not seen before, then reads the database's clock. */
export async function lockSubjects(transaction: Sql, subjects: string[]): Promise<Locked> {
  const [locked] = await transaction.query<Locked>(
    "select to_json(ids) as ids, usage_now() as now from usage_lock_subjects($1)",
    [subjects],
  )
  return locked
}

export function underSubjectLock<Result>(
  sql: Sql,
  subject: string,
  work: (transaction: Sql, subjectId: number, now: number) => Promise<Result>,
): Promise<Result> {
  return sql.transaction(async (transaction) => {
    const { ids, now } = await lockSubjects(transaction, [subject])
    return work(transaction, ids[0], now)
  })
}

/** For a subject that may have lost its name to an erasure. It must be the transaction's only subject. Gives the clock. */
export async function lockSubjectById(transaction: Sql, subjectId: number): Promise<number> {
  const [{ name }] = await transaction.query<{ name: string | null }>(
    "select name from usage_subject where id = $1",
    [subjectId],
  )
  if (name !== null) return (await lockSubjects(transaction, [name])).now
  await transaction.query("select from usage_subject where id = $1 for no key update", [subjectId])
  return databaseNow(transaction)
}

export async function databaseNow(sql: Sql): Promise<number> {
  const [{ now }] = await sql.query<{ now: number }>("select usage_now() as now")
  return now
}

/** Events that are appended later get a higher number. Draw it under the lock of the subjects that it is for. */
export async function drawWatermark(transaction: Sql): Promise<number> {
  const [{ next }] = await transaction.query<{ next: number }>("select nextval('usage_sequence') as next")
  return next
}

/** As `underSubjectLock`, for work that may take long. Batches then leave the subject out, and do not wait for it. */
export async function underLongLock<Result>(
  database: Database,
  subject: string,
  work: (transaction: Sql, subjectId: number, now: number) => Promise<Result>,
): Promise<Result> {
  // Committed first, since others look for this row before they look for the advisory lock.
  const id = await underSubjectLock(database.writes, subject, async (sql, subjectId) => {
    await sql.query("insert into usage_long_lock values ($1) on conflict do nothing", [subjectId])
    return subjectId
  })
  return database.longWrites.transaction(async (transaction) => {
    await transaction.query("select pg_advisory_xact_lock('usage_long_lock'::regclass::oid::integer, $1)", [
      id,
    ])
    // Another sink may take this long to read a large subject.
    await transaction.query("set local idle_in_transaction_session_timeout = '10min'")
    const result = await underSubjectLock(transaction, subject, work)
    await transaction.query("delete from usage_long_lock where subject_id = $1", [id])
    return result
  })
}
