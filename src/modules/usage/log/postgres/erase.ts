import type { Sql } from "../../database/sql"
import { forgetCachedTotals } from "./cached-totals"

export async function clearMetadata(sql: Sql, subject: string, before: number): Promise<void> {
  await sql.query("delete from usage_metadata where subject_id = usage_subject_id($1) and occurred_ms < $2", [
    subject,
    before,
  ])
}

export function erase(sql: Sql, subject: string): Promise<void> {
  return sql.transaction(async (transaction) => {
    // The guard lets this one subject's rows go, until the transaction ends.
    await transaction.query("select set_config('medusa_usage.erasing', usage_subject_id($1)::text, true)", [
      subject,
    ])
    for (const table of ["usage_log", "usage_metadata", "usage_hour"]) {
      await transaction.query(`delete from ${table} where subject_id = usage_subject_id($1)`, [subject])
    }
    await forgetCachedTotals(transaction, [subject])
  })
}
