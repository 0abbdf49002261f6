import type { RevenueRow } from "../../../contracts/finance"
import { exactNumber } from "../../../core/numbers"
import { iso } from "../../../core/time"
import type { Window } from "../../../core/time"
import type { Sql } from "../database/sql"

/** It has an index. Instants in one format sort as text. */
export const CLOSED_AT = `(document ->> 'closedAt') collate "C"`

/** The lines of the results that were written in `window`, added up. */
export async function revenueRows(sql: Sql, { from, to }: Window): Promise<RevenueRow[]> {
  const rows = await sql.query<Omit<RevenueRow, "amount"> & { amount: bigint }>(
    `select currency, plan, type, meter, sum(quantity)::text as quantity, sum(amount) as amount
     from (select lower(document ->> 'currency') as currency, document -> 'lines' as lines,
             (select choice ->> 'plan' from usage_period where id = period_id) as plan
           from usage_result where ${CLOSED_AT} >= $1 and ${CLOSED_AT} < $2 offset 0) r,
       json_to_recordset(lines) as line(type text, meter text, quantity numeric, amount numeric)
     where amount <> 0 or quantity <> 0
     group by 1, 2, 3, 4 order by 1, plan collate "C", 3, meter collate "C"`,
    [iso(from), iso(to)],
  )
  return rows.map((row) => ({ ...row, amount: exactNumber(row.amount, "A month's revenue") }))
}
