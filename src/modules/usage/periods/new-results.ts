import { IN_ADVANCE } from "../../../core/rating/result"
import type { PeriodResult } from "../../../core/rating/result"
import type { Context } from "../context"
import type { Sql } from "../database/sql"
import { UsageEvents } from "../notices/events"
import { claimResults } from "../orders/store"

export async function nextRevisions(sql: Sql, periods: { id: string }[]): Promise<Map<string, number>> {
  const rows = await sql.query<{ id: string; next: number }>(
    `select id, (select count(*) from usage_result where period_id = p.id and revision >= 0) as next
     from usage_period p where id = any ($1) and not erased`,
    [periods.map(({ id }) => id)],
  )
  return new Map(rows.map(({ id, next }) => [id, next]))
}

export type NewResult = { result: PeriodResult; hours: Buffer; arrivalSum: bigint }

function eventOf(revision: number): string {
  if (revision === IN_ADVANCE) return UsageEvents.PERIOD_BILLED_IN_ADVANCE
  return revision === 0 ? UsageEvents.PERIOD_CLOSED : UsageEvents.PERIOD_ADJUSTED
}

/** The one place where results are written, under their subjects' locks. Each is announced through the outbox. */
export async function writeResults(
  { outbox, options }: Context,
  transaction: Sql,
  written: NewResult[],
  { watermark, now }: { watermark: number; now: number },
): Promise<void> {
  if (written.length === 0) return
  // Marked as invoiced from the start, so that a host's own invoicing never sees it as waiting.
  const orderIds = options.orders
    ? await claimResults(
        transaction,
        written.map(({ result }) => result),
        now,
      )
    : []
  await insertResults(transaction, written, orderIds, { watermark, now })
  await outbox.add(
    transaction,
    written.map(({ result: { id, periodId, revision } }) => ({
      name: eventOf(revision),
      data: { id, periodId },
    })),
  )
}

async function insertResults(
  sql: Sql,
  written: NewResult[],
  orderIds: string[],
  { watermark, now }: { watermark: number; now: number },
): Promise<void> {
  let start = 1
  const starts = written.map(({ hours }) => (start += hours.length) - hours.length)
  await sql.query(
    `with given as (
       select * from rows from (
         unnest($5::text[]), unnest($6::text[]), unnest($7::integer[]), json_array_elements($1),
         unnest($8::integer[]), unnest($9::integer[]), unnest($10::numeric[]), unnest($11::smallint[]),
         unnest($12::text[])
       ) as r(id, "periodId", revision, document, start, length, arrivals, version, order_id)
     ), results as (
       insert into usage_result (id, period_id, revision, watermark, arrivals, document, version)
       select id, "periodId", revision, $3, arrivals, document, version from given
     ), states as (
       insert into usage_result_state (result_id, hours, invoice_id, invoiced_ms)
       select id, substring($2::bytea, start, length), order_id, case when order_id is not null then $4::bigint end
       from given
     )
     update usage_period p set closed_ms = case when revision = 0 then $4 else closed_ms end,
       adjusted_ms = case when revision > 0 then $4 end,
       terms = case when revision = 0 then document -> 'terms' else terms end,
       uninvoiced = uninvoiced + (order_id is null)::integer
     from given where p.id = given."periodId"`,
    [
      JSON.stringify(written.map(({ result }) => result)),
      Buffer.concat(written.map(({ hours }) => hours)),
      watermark,
      now,
      written.map(({ result }) => result.id),
      written.map(({ result }) => result.periodId),
      written.map(({ result }) => result.revision),
      starts,
      written.map(({ hours }) => hours.length),
      written.map(({ arrivalSum }) => String(arrivalSum)),
      written.map(({ result }) => result.version),
      orderIds,
    ],
  )
}

/** These periods' results now cover all late events below `watermark`. */
export async function clearLateMarks(sql: Sql, periodIds: string[], watermark: number): Promise<void> {
  await sql.query("update usage_period set late_sequence = null where id = any ($1) and late_sequence < $2", [
    periodIds,
    watermark,
  ])
}

/** Has the billing job rate each subject's other closed periods again, if they end after `after`. */
export async function markForAdjustment(
  transaction: Sql,
  reached: { subject: string; periodId: string; after: number }[],
): Promise<void> {
  if (reached.length === 0) return
  await transaction.query(
    `update usage_period set late_sequence = nextval('usage_sequence') where id = any (array(
       select p.id from json_to_recordset($1) as r(subject text, "periodId" text, after bigint), lateral (
         select id from usage_period where subject_id = (select usage_subject_id(subject)) and to_ms > after
           and id <> "periodId" and closed_ms is not null and inputs is not null and not erased offset 0) p))`,
    [JSON.stringify(reached)],
  )
}
