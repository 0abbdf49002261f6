import type { CreditEntry } from "../../../core/credits/book"
import type { PeriodResult } from "../../../core/rating/result"
import type { Sql } from "../database/sql"

export type NewCredit = Omit<CreditEntry, "source" | "voids" | "follows"> & { subjectId: number }

export async function findCredit(
  sql: Sql,
  id: string,
): Promise<(NewCredit & { subject: string | null }) | undefined> {
  const [credit] = await sql.query<NewCredit & { subject: string | null }>(
    `select id, subject_id as "subjectId", (select name from usage_subject s where s.id = subject_id) as subject,
       amount, currency, paid, granted_ms as "grantedAt", effective_ms as "effectiveAt", expires_ms as "expiresAt"
     from usage_credit where id = $1`,
    [id],
  )
  return credit
}

/** This and the other writes here are made under the subject's lock. */
export async function insertCredit(transaction: Sql, credit: NewCredit): Promise<void> {
  const { id, subjectId, amount, currency, paid, grantedAt, effectiveAt, expiresAt } = credit
  await transaction.query(
    `insert into usage_credit (id, subject_id, amount, currency, paid, granted_ms, effective_ms, expires_ms)
     values ($1, $2, $3, $4, $5, $6, $7, $8)`,
    [id, subjectId, amount, currency, paid, grantedAt, effectiveAt, expiresAt],
  )
  await stampWallets(transaction, [subjectId])
}

export type VoidRow = { key: string; at: number; amount: number; taken: number }

export async function findVoid(sql: Sql, creditId: string, key: string): Promise<VoidRow | undefined> {
  const [row] = await sql.query<VoidRow>(
    "select key, at_ms as at, amount, taken from usage_credit_void where credit_id = $1 and key = $2",
    [creditId, key],
  )
  return row
}

export async function insertVoid(transaction: Sql, credit: NewCredit, row: VoidRow): Promise<void> {
  await transaction.query("insert into usage_credit_void values ($1, $2, $3, $4, $5)", [
    credit.id,
    row.key,
    row.at,
    row.amount,
    row.taken,
  ])
  await stampWallets(transaction, [credit.subjectId])
}

/** Gives these subjects wallets, and ends every process's copy of their balances. */
export async function stampWallets(transaction: Sql, subjectIds: number[]): Promise<void> {
  if (subjectIds.length === 0) return
  await transaction.query(
    `insert into usage_wallet (subject_id) select unnest($1::integer[])
     on conflict (subject_id) do update set stamp = default, unreviewed = true`,
    [subjectIds],
  )
}

/** Those of these subjects that have a wallet, with their ids. */
export async function walletsOf(sql: Sql, subjects: string[]): Promise<Map<string, number>> {
  const rows = await sql.query<{ subject: string; id: number | null }>(
    `select subject, (select subject_id from usage_wallet where subject_id = usage_subject_id(subject)) as id
     from unnest($1::text[]) as subject where exists (select from usage_wallet)`,
    [subjects],
  )
  return new Map(rows.flatMap(({ subject, id }) => (id === null ? [] : [[subject, id]])))
}

/** For each subject, a number that rises with every draw that is written. */
export async function countDraws(sql: Sql, subjectIds: number[]): Promise<number[]> {
  const rows = await sql.query<{ count: number }>(
    "select (select count(*) from usage_credit_draw where subject_id = id) as count from unnest($1::integer[]) as id",
    [subjectIds],
  )
  return rows.map(({ count }) => count)
}

export async function insertDraws(transaction: Sql, results: PeriodResult[]): Promise<void> {
  const draws = results.flatMap(({ id, subject, from, lines }) =>
    lines.flatMap((line) =>
      line.type === "credit"
        ? { subject, id, credit: line.creditId, from: Date.parse(from), amount: -line.amount }
        : [],
    ),
  )
  if (draws.length === 0) return
  await transaction.query(
    `insert into usage_credit_draw select usage_subject_id(subject), id, credit, "from", amount
     from json_to_recordset($1) as d(subject text, id text, credit text, "from" bigint, amount bigint)`,
    [JSON.stringify(draws)],
  )
}

/** Those of these subjects whose stored draws are not those of their results. */
export async function withWrongDraws(sql: Sql, subjectIds: number[]): Promise<number[]> {
  const rows = await sql.query<{ id: number }>(
    `select id from unnest($1::integer[]) as id where
       array(select d from usage_result_draws(id) d order by d)
       <> array(select d from usage_credit_draw d where subject_id = id order by d)`,
    [subjectIds],
  )
  return rows.map(({ id }) => id)
}

export async function rebuildDraws(transaction: Sql, subjectIds: number[]): Promise<void> {
  await transaction.query("delete from usage_credit_draw where subject_id = any ($1)", [subjectIds])
  await transaction.query(
    "insert into usage_credit_draw select d.* from unnest($1::integer[]) as id, usage_result_draws(id) d",
    [subjectIds],
  )
}

/** An erased subject has no name. */
export type UnreviewedWallet = { id: number; subject: string | null; stamp: string }

/** Subjects whose balances have changed since their notices were looked at, in order of id. */
export function unreviewedWallets(sql: Sql, afterId: number, limit: number): Promise<UnreviewedWallet[]> {
  return sql.query(
    `select subject_id as id, (select name from usage_subject where id = subject_id) as subject, stamp
     from usage_wallet where unreviewed and subject_id > $1 order by subject_id limit $2`,
    [afterId, limit],
  )
}

/** It needs no lock and never waits: a wallet that has changed since, or is changing, stays unreviewed. */
export async function markReviewed(sql: Sql, wallets: UnreviewedWallet[]): Promise<void> {
  await sql.query(
    `update usage_wallet set unreviewed = false where subject_id = any (array(
       select subject_id from usage_wallet
       where subject_id = any ($1) and stamp = ($2::xid8[])[array_position($1, subject_id)] for update skip locked))`,
    [wallets.map(({ id }) => id), wallets.map(({ stamp }) => stamp)],
  )
}

export async function saveAnnounced(
  transaction: Sql,
  wallets: { subjectId: number; marks: string[] }[],
): Promise<void> {
  await transaction.query(
    `update usage_wallet set announced = marks
     from json_to_recordset($1) as w("subjectId" integer, marks text[]) where subject_id = "subjectId"`,
    [JSON.stringify(wallets)],
  )
}
