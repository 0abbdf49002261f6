import { UsageError } from "../../../core/errors"
import type { RatedPeriod } from "../../../core/rating/rating"
import { coverSameUsage, nextResult } from "../../../core/rating/result"
import type { PeriodResult } from "../../../core/rating/result"
import { iso } from "../../../core/time"
import { UsageEvents } from "../constants"
import type { Context } from "../context"
import { lockSubjects } from "../database/locks"
import type { Locked } from "../database/locks"
import type { UsageOptions } from "../options"
import type { Sql } from "../log/sink"
import { rateFromLog } from "./rate-from-log"
import { resultsOf } from "./results"
import { selectPeriods } from "../periods/store"
import type { PeriodRow } from "../periods/store"
import { joinHours } from "../periods/stored-hours"
import { defaultTerms } from "../plans/catalogue"

export type PeriodRef = Pick<PeriodRow, "id" | "subject">

/** A new result; "unchanged" when its results already cover the log; "skipped" when not due, or another call was first. */
export type Frozen = PeriodResult | "unchanged" | "skipped"

/** A period opened before the host had any terms takes those of today. */
export function withTerms(options: UsageOptions, { id, subject, from, to, terms }: PeriodRow): RatedPeriod {
  const known = terms ?? defaultTerms(options)
  if (!known) {
    throw new UsageError(
      "not_allowed",
      `Period ${id} has no terms to be priced on: set the option billing, with a currency.`,
    )
  }
  return { id, subject, from, to, terms: known }
}

/**
 * Writes the next result of each period that `isDue` picks. A watermark drawn under the subjects' locks fixes
 * the rows, so they are read with no lock held, and recording goes on while a large period is priced.
 */
export async function freeze(
  context: Context,
  periods: PeriodRef[],
  isDue: (period: PeriodRow, now: number) => boolean,
  connection: Sql = context.database.reads,
): Promise<Frozen[]> {
  const { options, sinks } = context
  const subjects = periods.map(({ subject }) => subject)
  const { due, watermark, earlier } = await connection.transaction(async (sql) => {
    const { now } = await lockForResults(sql, subjects)
    const rows = await selectPeriods(sql, "where id = any ($1)", [periods.map(({ id }) => id)])
    const due = rows.filter((row) => !row.erased && isDue(row, now)).map((row) => withTerms(options, row))
    const [{ watermark }] = await sql.query<{ watermark: number }>(
      "select nextval('usage_sequence') as watermark",
    )
    const closed = rows.filter(({ closedAt }) => closedAt !== null).map(({ id }) => id)
    return { due, watermark, earlier: closed.length > 0 ? await resultsOf(sql, closed) : null }
  })
  if (due.length === 0) return periods.map(() => "skipped")

  const ratings = await rateFromLog(connection, sinks, due, { before: watermark, fromRows: false })

  const outcomes = await connection.transaction(async (sql) => {
    const { now } = await lockForResults(sql, subjects)
    const revisions = await nextRevisions(sql, due)
    const outcomes = new Map<string, Frozen>()
    const written: NewResult[] = []
    const closedAt = iso(now)
    due.forEach((period, index) => {
      const { lines, hours, arrivals } = ratings[index]
      const before = earlier?.get(period.id) ?? []
      if (revisions.get(period.id) !== before.length) return
      if (before.length > 0 && coverSameUsage(lines, before[before.length - 1].lines)) {
        outcomes.set(period.id, "unchanged")
        return
      }
      const result = nextResult(period, lines, before, closedAt)
      outcomes.set(period.id, result)
      written.push({ result, hours: joinHours(hours), arrivals })
    })
    await insertResults(sql, written, watermark, now)
    await sql.query(
      "update usage_period set late_sequence = null where id = any ($1) and late_sequence < $2",
      [[...outcomes.keys()], watermark],
    )
    await context.outbox.add(
      sql,
      written.map(({ result: { id, periodId, revision } }) => ({
        name: revision === 0 ? UsageEvents.PERIOD_CLOSED : UsageEvents.PERIOD_ADJUSTED,
        data: { id, periodId },
      })),
    )
    return outcomes
  })
  return periods.map(({ id }) => outcomes.get(id) ?? "skipped")
}

/** The first close of many periods fills a table that the planner still knows as empty, and would scan each time. */
async function lockForResults(transaction: Sql, subjects: string[]): Promise<Locked> {
  await transaction.query(
    "set local enable_seqscan = off; set local enable_hashjoin = off; set local enable_mergejoin = off; set local jit = off",
  )
  return lockSubjects(transaction, subjects)
}

async function nextRevisions(sql: Sql, periods: RatedPeriod[]): Promise<Map<string, number>> {
  const rows = await sql.query<{ id: string; next: number }>(
    `select id, (select count(*) from usage_result where period_id = p.id) as next
     from usage_period p where id = any ($1) and not erased`,
    [periods.map(({ id }) => id)],
  )
  return new Map(rows.map(({ id, next }) => [id, next]))
}

type NewResult = { result: PeriodResult; hours: Buffer; arrivals: bigint }

async function insertResults(sql: Sql, written: NewResult[], watermark: number, now: number): Promise<void> {
  if (written.length === 0) return
  let start = 1
  const starts = written.map(({ hours }) => (start += hours.length) - hours.length)
  await sql.query(
    `with given as (
       select * from rows from (
         unnest($5::text[]), unnest($6::text[]), unnest($7::integer[]), json_array_elements($1),
         unnest($8::integer[]), unnest($9::integer[]), unnest($10::numeric[])
       ) as r(id, "periodId", revision, document, start, length, arrivals)
     ), results as (
       insert into usage_result (id, period_id, revision, watermark, arrivals, document)
       select id, "periodId", revision, $3, arrivals, document from given
     ), states as (
       insert into usage_result_state (result_id, hours) select id, substring($2::bytea, start, length) from given
     )
     update usage_period p set closed_ms = coalesce(closed_ms, $4), adjusted_ms = case when revision > 0 then $4 end,
       terms = coalesce(terms, document -> 'terms'), uninvoiced = uninvoiced + 1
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
      written.map(({ arrivals }) => String(arrivals)),
    ],
  )
}
