import type { OrderProblem, UsageOrder } from "../../../contracts/orders"
import { idOf } from "../../../core/events/key"
import type { PeriodResult } from "../../../core/rating/result"
import { isoOrNull } from "../../../core/time"
import type { Sql } from "../database/sql"

/** What is sent to a payment provider. It is stored first, so that a repeat sends exactly the same. */
export type Charge = {
  sessionId: string
  collectionId: string
  providerId: string
  paymentMethodId: string
  /** In major units, with tax. */
  amount: string
  begunAt: number
}

export type OrderRow = {
  id: string
  subjectId: number
  subject: string
  currency: string
  status: UsageOrder["status"]
  amount: number
  resultCount: number
  lastResultAt: number
  collects: boolean
  placedAt: number | null
  paidAt: number | null
  attempt: number
  charge: Charge | null
  declines: number
  chargeAt: number | null
  problem: OrderProblem | null
  failures: number
  dueAt: number | null
  lease: number
  leasedUntil: number
}

const COLUMNS = `id, subject_id as "subjectId", subject, currency, status, amount, result_count as "resultCount",
  last_result_ms as "lastResultAt", collects, placed_ms as "placedAt", paid_ms as "paidAt", attempt, charge, declines,
  charge_ms as "chargeAt", problem, failures, due_ms as "dueAt", lease, leased_until_ms as "leasedUntil"`

/** Adds each result to its subject's waiting order in its currency, and returns each one's order id. */
export async function claimResults(
  transaction: Sql,
  results: PeriodResult[],
  now: number,
): Promise<string[]> {
  const keyOf = ({ subject, currency }: { subject: string; currency: string }): string =>
    `${currency.toLowerCase()} ${subject}`
  const given = results.map(({ id, subject, currency, total }) => ({
    id: idOf("order", id),
    subject,
    currency: currency.toLowerCase(),
    total,
  }))
  const orders = await transaction.query<{ id: string; subject: string; currency: string }>(
    `insert into usage_order as o (id, subject_id, subject, currency, amount, result_count, last_result_ms, due_ms)
     select min(id), usage_subject_id(subject), subject, currency, sum(total), count(*), $2, $2
     from json_to_recordset($1) as r(id text, subject text, currency text, total bigint) group by subject, currency
     on conflict (subject_id, currency) where status = 'waiting' do update
       set amount = o.amount + excluded.amount, result_count = o.result_count + excluded.result_count,
         last_result_ms = $2, due_ms = $2
     returning id, subject, currency`,
    [JSON.stringify(given), now],
  )
  const ids = new Map(orders.map((order) => [keyOf(order), order.id]))
  return results.map((result) => ids.get(keyOf(result))!)
}

export function toUsageOrder(row: OrderRow): UsageOrder {
  const { id, status, subject, currency, amount, declines, problem } = row
  return {
    id,
    status,
    subject,
    currency,
    amount,
    placedAt: isoOrNull(row.placedAt),
    paidAt: isoOrNull(row.paidAt),
    declines,
    nextChargeAt: status === "unpaid" && declines > 0 ? isoOrNull(row.chargeAt) : null,
    problem,
  }
}

/** By id. An id of a host's own invoice is simply not found. */
export async function ordersById(sql: Sql, ids: string[]): Promise<Map<string | null, UsageOrder>> {
  if (ids.length === 0) return new Map()
  const rows = await sql.query<OrderRow>(`select ${COLUMNS} from usage_order where id = any ($1)`, [ids])
  return new Map(rows.map((row) => [row.id, toUsageOrder(row)]))
}

export async function lockOrder(transaction: Sql, id: string): Promise<OrderRow | undefined> {
  const rows = await transaction.query<OrderRow>(
    `select ${COLUMNS} from usage_order where id = $1 for update`,
    [id],
  )
  return rows[0]
}

/** The order that has been due longest, of those that no worker has. With `only`, no other than that one. */
export async function lockDueOrder(
  transaction: Sql,
  now: number,
  only?: string,
): Promise<OrderRow | undefined> {
  const rows = await transaction.query<OrderRow>(
    `select ${COLUMNS} from usage_order where due_ms <= $1 and leased_until_ms <= $1 and ($2::text is null or id = $2)
     order by due_ms limit 1 for update skip locked`,
    [now, only],
  )
  return rows[0]
}

/** For a row that this transaction has locked. */
export async function saveOrder(transaction: Sql, row: OrderRow): Promise<void> {
  await transaction.query(
    `update usage_order set status = $2, collects = $3, placed_ms = $4, paid_ms = $5, attempt = $6, charge = $7,
       declines = $8, charge_ms = $9, problem = $10, failures = $11, due_ms = $12, lease = $13, leased_until_ms = $14
     where id = $1`,
    [
      row.id,
      row.status,
      row.collects,
      row.placedAt,
      row.paidAt,
      row.attempt,
      row.charge && JSON.stringify(row.charge),
      row.declines,
      row.chargeAt,
      row.problem && JSON.stringify(row.problem),
      row.failures,
      row.dueAt,
      row.lease,
      row.leasedUntil,
    ],
  )
}

/** Makes an unpaid order due now, and answers whether there is one of that id. */
export async function wakeOrder(sql: Sql, id: string): Promise<boolean> {
  const woken = await sql.query(
    "update usage_order set due_ms = usage_now() where id = $1 and status = 'unpaid' returning 1",
    [id],
  )
  return woken.length > 0
}
