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

export async function databaseNow(sql: Sql): Promise<number> {
  const [{ now }] = await sql.query<{ now: number }>("select usage_now() as now")
  return now
}

/** Events that are appended later get a higher number. Draw it under the lock of the subjects that it is for. */
export async function drawWatermark(transaction: Sql): Promise<number> {
  const [{ next }] = await transaction.query<{ next: number }>("select nextval('usage_sequence') as next")
  return next
}
