import { z } from "zod"
import { decodeCursor, pageOf } from "../../../contracts/paging"
import type { ListedResult, listResultsSchema, ResultPage } from "../../../contracts/periods"
import type { HourHashes } from "../../../core/digests/digest"
import { UsageError } from "../../../core/errors"
import type { PeriodResult } from "../../../core/rating/result"
import { isoOrNull } from "../../../core/time"
import type { Sql } from "../database/sql"
import { ordersById } from "../orders/store"
import { CLOSED_AT } from "./revenue"
import { splitHours } from "./stored-hours"

type ResultRow = {
  document: PeriodResult
  position: number
  invoicedAt: number | null
  invoiceId: string | null
}

function selectResults(sql: Sql, clause: string, values: unknown[]): Promise<ResultRow[]> {
  return sql.query(
    `select document, position, invoiced_ms as "invoicedAt", invoice_id as "invoiceId"
     from usage_result r join usage_result_state s on s.result_id = r.id ${clause}`,
    values,
  )
}

async function toListed(sql: Sql, rows: ResultRow[]): Promise<ListedResult[]> {
  const orders = await ordersById(
    sql,
    rows.flatMap(({ invoiceId }) => invoiceId ?? []),
  )
  return rows.map(({ document, invoicedAt, invoiceId }) => ({
    ...document,
    invoicedAt: isoOrNull(invoicedAt),
    invoiceId,
    ...(orders.has(invoiceId) && { order: orders.get(invoiceId) }),
  }))
}

/** Those that match every list that is given, the oldest first. */
export async function findResults(
  sql: Sql,
  { ids, subjects, invoiceIds }: { ids?: string[]; subjects?: string[]; invoiceIds?: string[] },
): Promise<ListedResult[]> {
  const rows = await selectResults(
    sql,
    `where ($1::text[] is null or r.id = any ($1)) and ($2::text[] is null or invoice_id = any ($2))
       and ($3::text[] is null or period_id = any (array(select id from usage_period
         where subject_id = any (array(select usage_subject_id(name) from unnest($3) as name)))))
     order by position`,
    [ids, invoiceIds, subjects],
  )
  return toListed(sql, rows)
}

export async function listedResultsOf(sql: Sql, periodId: string): Promise<ListedResult[]> {
  return toListed(sql, await selectResults(sql, "where period_id = $1 order by revision", [periodId]))
}

/** By period, in order of revision: the close and its adjustments, and from `IN_ADVANCE` a base before them. */
export async function resultsOf(
  sql: Sql,
  periodIds: string[],
  fromRevision = 0,
): Promise<Map<string, PeriodResult[]>> {
  const rows = await sql.query<{ periodId: string; document: PeriodResult }>(
    `select period_id as "periodId", document from usage_result
     where period_id = any ($1) and revision >= $2 order by revision`,
    [periodIds, fromRevision],
  )
  const results = new Map(periodIds.map((id) => [id, [] as PeriodResult[]]))
  for (const { periodId, document } of rows) results.get(periodId)!.push(document)
  return results
}

export async function requireResult(sql: Sql, id: string): Promise<ListedResult> {
  const [row] = await selectResults(sql, "where r.id = $1", [id])
  if (!row) throw new UsageError("not_found", `No result has the id ${id}.`)
  return (await toListed(sql, [row]))[0]
}

/** By default the oldest first, which is the order to invoice them in. */
export async function listResults(
  sql: Sql,
  {
    subject,
    periodId,
    invoiceId,
    invoiced,
    from,
    to,
    newestFirst,
    limit,
    cursor,
  }: z.output<typeof listResultsSchema>,
): Promise<ResultPage> {
  const after = decodeCursor(z.tuple([z.int()]), cursor)
  const found = await selectResults(
    sql,
    `where ($1::bigint is null or position ${newestFirst ? "<" : ">"} $1)
       and ($5::text is null or ${CLOSED_AT} >= $5) and ($6::text is null or ${CLOSED_AT} < $6)
       and ($2::text is null or period_id = $2) and ($7::text is null or invoice_id = $7)
       and ($3::text is null
         or period_id = any (array(select id from usage_period where subject_id = (select usage_subject_id($3)))))
       and ${invoiced === undefined ? "true" : `invoiced_ms is ${invoiced ? "not null" : "null"}`}
     order by position ${newestFirst ? "desc" : ""} limit $4`,
    [after?.[0], periodId, subject, limit + 1, isoOrNull(from ?? null), isoOrNull(to ?? null), invoiceId],
  )
  const { rows, nextCursor } = pageOf(found, limit, ({ position }) => [position])
  return { results: await toListed(sql, rows), nextCursor }
}

/** A result with what verification needs. `arrivalSum` covers the events' order and times of arrival. */
export type StoredResult = {
  revision: number
  result: PeriodResult
  watermark: number
  arrivalSum: bigint
  hours: HourHashes[]
}

export async function storedResultsOf(sql: Sql, periodId: string): Promise<StoredResult[]> {
  const rows = await sql.query<Omit<StoredResult, "hours"> & { hours: Buffer }>(
    `select revision, document as result, watermark, arrivals as "arrivalSum", coalesce(hours, '') as hours
     from usage_result r left join usage_result_state s on s.result_id = r.id where period_id = $1 order by revision`,
    [periodId],
  )
  return rows.map((row) => ({ ...row, hours: splitHours(row.hours) }))
}

/** Under the subject's lock. It answers false if the result was marked before, since the first mark stands. */
export async function markInvoiced(
  transaction: Sql,
  { resultId, invoiceId }: { resultId: string; invoiceId?: string | null },
  now: number,
): Promise<boolean> {
  const marked = await transaction.query(
    `with marked as (
       update usage_result_state set invoiced_ms = $3, invoice_id = $2
       where result_id = $1 and invoiced_ms is null returning result_id
     )
     update usage_period set uninvoiced = uninvoiced - 1
     where id = (select period_id from usage_result r join marked on r.id = marked.result_id) returning 1`,
    [resultId, invoiceId, now],
  )
  return marked.length > 0
}
