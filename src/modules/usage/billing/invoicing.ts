import { listResultsSchema, markInvoicedSchema } from "../../../contracts/periods"
import type { InvoiceMark, ListedResult, ResultPage } from "../../../contracts/periods"
import { name, parse } from "../../../core/input"
import type { PeriodResult } from "../../../core/rating/result"
import type { Context } from "../context"
import { underSubjectLock } from "../database/locks"
import { listResults, markInvoiced, requireResult, resultsOf } from "../periods/results"
import { requirePeriod } from "../periods/store"

/** What a host needs to invoice results. */
export class Invoicing {
  constructor(private readonly context: Context) {}

  async ofPeriod(periodId: unknown): Promise<PeriodResult | null> {
    const sql = this.context.database.reads
    const { id } = await requirePeriod(sql, periodId)
    return (await resultsOf(sql, [id])).get(id)![0] ?? null
  }

  async get(resultId: unknown): Promise<ListedResult> {
    return requireResult(this.context.database.reads, parse(name, resultId, "resultId"))
  }

  async list(input: unknown): Promise<ResultPage> {
    return listResults(this.context.database.reads, parse(listResultsSchema, input))
  }

  async markInvoiced(input: unknown): Promise<InvoiceMark> {
    const mark = parse(markInvoicedSchema, input)
    const { writes } = this.context.database
    const { subject } = await requireResult(writes, mark.resultId)
    const marked = await underSubjectLock(writes, subject, (sql, _, now) => markInvoiced(sql, mark, now))
    return { alreadyInvoiced: !marked, result: await requireResult(writes, mark.resultId) }
  }
}
