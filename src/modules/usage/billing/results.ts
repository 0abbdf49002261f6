import { z } from "zod"
import { UsageError } from "../../../core/errors"
import { name, parse } from "../../../core/input"
import { decodeCursor, pageOf } from "../../../contracts/paging"
import { listResultsSchema, markInvoicedSchema } from "../../../contracts/periods"
import type { InvoiceMark, ListedResult, ResultPage } from "../../../contracts/periods"
import type { PeriodResult } from "../../../core/rating/result"
import { isoOrNull } from "../../../core/time"
import type { Context } from "../context"
import { underSubjectLock } from "../database/locks"
import type { Sql } from "../log/sink"
import { requirePeriod } from "../periods/store"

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

function toListed({ document, invoicedAt, invoiceId }: ResultRow): ListedResult {
  return { ...document, invoicedAt: isoOrNull(invoicedAt), invoiceId }
}

export async function listedResultsOf(sql: Sql, periodId: string): Promise<ListedResult[]> {
  return (await selectResults(sql, "where period_id = $1 order by revision", [periodId])).map(toListed)
}

/** By period, in order of revision. */
export async function resultsOf(sql: Sql, periodIds: string[]): Promise<Map<string, PeriodResult[]>> {
  const rows = await sql.query<{ periodId: string; document: PeriodResult }>(
    `select period_id as "periodId", document from usage_result where period_id = any ($1) order by revision`,
    [periodIds],
  )
  const results = new Map(periodIds.map((id) => [id, [] as PeriodResult[]]))
  for (const { periodId, document } of rows) results.get(periodId)!.push(document)
  return results
}

export class Results {
  constructor(private readonly context: Context) {}

  async ofPeriod(periodId: unknown): Promise<PeriodResult | null> {
    const sql = this.context.database.reads
    const { id } = await requirePeriod(sql, periodId)
    return (await resultsOf(sql, [id])).get(id)![0] ?? null
  }

  async get(resultId: unknown): Promise<ListedResult> {
    const id = parse(name, resultId, "resultId")
    const [row] = await selectResults(this.context.database.reads, "where r.id = $1", [id])
    if (!row) throw new UsageError("not_found", `No result has the id ${id}.`)
    return toListed(row)
  }

  /** The oldest first, which is the order to invoice them in. */
  async list(input: unknown): Promise<ResultPage> {
    const { subject, periodId, invoiced, limit, cursor } = parse(listResultsSchema, input)
    const after = decodeCursor(z.tuple([z.int()]), cursor)
    const found = await selectResults(
      this.context.database.reads,
      `where position > $1 and ($2::text is null or period_id = $2)
         and ($3::text is null
           or period_id = any (array(select id from usage_period where subject_id = (select usage_subject_id($3)))))
         and ${invoiced === undefined ? "true" : `invoiced_ms is ${invoiced ? "not null" : "null"}`}
       order by position limit $4`,
      [after?.[0] ?? 0, periodId, subject, limit + 1],
    )
    const { rows, nextCursor } = pageOf(found, limit, ({ position }) => [position])
    return { results: rows.map(toListed), nextCursor }
  }

  /** The first mark stands. */
  async markInvoiced(input: unknown): Promise<InvoiceMark> {
    const { resultId, invoiceId } = parse(markInvoicedSchema, input)
    const { subject } = await this.get(resultId)
    const marked = await underSubjectLock(this.context.database.reads, subject, (sql, _, now) =>
      sql.query(
        `with marked as (
           update usage_result_state set invoiced_ms = $3, invoice_id = $2
           where result_id = $1 and invoiced_ms is null returning result_id
         )
         update usage_period set uninvoiced = uninvoiced - 1
         where id = (select period_id from usage_result r join marked on r.id = marked.result_id) returning 1`,
        [resultId, invoiceId, now],
      ),
    )
    return { alreadyInvoiced: marked.length === 0, result: await this.get(resultId) }
  }
}
