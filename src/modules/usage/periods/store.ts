import type { Period, PlanAssignment } from "../../../contracts/periods"
import { UsageError } from "../../../core/errors"
import { name, parse } from "../../../core/input"
import { wholeShare } from "../../../core/rating/inputs"
import type { Inputs } from "../../../core/rating/inputs"
import { periodIdOf } from "../../../core/rating/result"
import type { FrozenTerms } from "../../../core/rating/terms"
import { ALL_TIME, iso, isoOrNull } from "../../../core/time"
import type { Window } from "../../../core/time"
import type { Sql } from "../database/sql"
import type { UsageOptions } from "../options"

export type NewPeriod = Window & {
  subject: string
  subjectId: number
  quotaFrom: number
  assignment: PlanAssignment | null
  terms: FrozenTerms | null
  /** Those that are fixed when it opens or is cut short. The totals of `prior` are measured when it is rated. */
  inputs: Inputs
  trial?: boolean
}

export type PeriodRow = Omit<NewPeriod, "inputs"> & {
  id: string
  /** Null in a period that release 0.1.0 opened, which keeps the rules of version 1. */
  inputs: Inputs | null
  /** Its scheduled end, which cutting it short leaves as it was. */
  quotaTo: number
  closedAt: number | null
  adjustedAt: number | null
  late: boolean
  isLast: boolean
  erased: boolean
  total: number | null
}

// One result that was edited must not fail every list that holds its period.
export const RESULT_TOTAL = `coalesce(substring((document -> 'total')::text from '^-?[0-9]{1,16}$'), 'NaN')::numeric`

/** `clause` continues a query on `usage_period p`. An erased subject's name is left in its results only. */
export function selectPeriods(sql: Sql, clause: string, values: unknown[]): Promise<PeriodRow[]> {
  return sql.query(
    `select id, subject_id as "subjectId", from_ms as "from", to_ms as "to", quota_from_ms as "quotaFrom",
       quota_to_ms as "quotaTo", choice as assignment, terms, inputs, trial,
       closed_ms as "closedAt", adjusted_ms as "adjustedAt",
       closed_ms is not null and late_sequence is not null as late, is_last as "isLast", erased,
       coalesce((select name from usage_subject where id = subject_id),
         (select document ->> 'subject' from usage_result where period_id = p.id limit 1)) as subject,
       (select nullif(sum(${RESULT_TOTAL}), 'NaN')::bigint from usage_result
        where period_id = p.id and p.closed_ms is not null) as total
     from usage_period p ${clause}`,
    values,
  )
}

export function periodsById(sql: Sql, ids: string[]): Promise<PeriodRow[]> {
  return selectPeriods(sql, "where id = any ($1)", [ids])
}

export function periodsOfSubject(sql: Sql, subjectId: number, endingAfter: number): Promise<PeriodRow[]> {
  return selectPeriods(sql, "where subject_id = $1 and to_ms > $2 order by to_ms", [subjectId, endingAfter])
}

export async function runningPeriod(
  sql: Sql,
  subjectId: number,
  now: number,
): Promise<PeriodRow | undefined> {
  return (
    await selectPeriods(sql, "where subject_id = $1 and to_ms > $2 and from_ms <= $2", [subjectId, now])
  )[0]
}

/** The one that ends last, of those that `filter` picks. */
export async function latestPeriod(
  sql: Sql,
  subjectId: number,
  filter: { except?: string; erased?: boolean } = {},
): Promise<PeriodRow | undefined> {
  const clause =
    "where subject_id = $1 and id <> $2 and erased = coalesce($3, erased) order by to_ms desc limit 1"
  return (await selectPeriods(sql, clause, [subjectId, filter.except ?? "", filter.erased]))[0]
}

export async function requirePeriod(sql: Sql, periodId: unknown): Promise<PeriodRow> {
  const id = parse(name, periodId, "periodId")
  const [period] = await periodsById(sql, [id])
  if (!period) throw new UsageError("not_found", `No period has the id ${id}.`)
  return period
}

export function refuseIfErased(period: PeriodRow): void {
  if (period.erased) {
    throw new UsageError(
      "not_allowed",
      `The subject of period ${period.id} was erased. Its results stay, but their events are gone.`,
    )
  }
}

/** A period that no subscription opens is a whole cycle, whatever its length. */
export function periodByHand(period: Window & Pick<NewPeriod, "subject" | "subjectId" | "terms">): NewPeriod {
  const { from, to } = period
  const inputs: Inputs = { share: wholeShare(to - from) }
  if (period.terms?.included) {
    const { amount, periods = 1 } = period.terms.included
    const until = Math.min(from + periods * (to - from), ALL_TIME.to - 1)
    inputs.included = { amount, ...(periods > 1 && { rollsOverUntil: iso(until) }) }
  }
  return { ...period, quotaFrom: from, assignment: null, inputs }
}

/** Under their subjects' locks, which is what keeps a subject's periods from overlapping. */
export async function insertPeriods(transaction: Sql, periods: NewPeriod[]): Promise<void> {
  if (periods.length === 0) return
  await transaction.query(
    `with given as (
       select * from json_to_recordset($1) as p(id text, subject text, "subjectId" integer, "from" bigint, "to" bigint,
         "quotaFrom" bigint, assignment json, terms json, inputs json, "priorFrom" bigint, trial boolean)
     ), named_again as (
       update usage_subject s set name = given.subject from given where s.id = given."subjectId" and s.name is null
     )
     insert into usage_period (id, subject_id, from_ms, to_ms, quota_from_ms, quota_to_ms, choice, terms,
       inputs, prior_from_ms, trial)
     select id, "subjectId", "from", "to", "quotaFrom", "to", assignment, terms, inputs, "priorFrom", trial is true
     from given`,
    [
      JSON.stringify(
        periods.map((period) => ({
          ...period,
          id: periodIdOf(period.subject, period.from),
          priorFrom: period.inputs.prior && Date.parse(period.inputs.prior.from),
        })),
      ),
    ],
  )
}

/** A period lasts at least a millisecond. */
export function earliestEnd(period: Window, now: number): number {
  return Math.max(now, period.from + 1)
}

/** Ends a running period now, and returns when that is. It is charged for the share in `period.inputs`. */
export async function cutShort(transaction: Sql, period: PeriodRow, now: number): Promise<number> {
  const end = earliestEnd(period, now)
  await transaction.query("update usage_period set to_ms = $2, inputs = $3 where id = $1", [
    period.id,
    end,
    period.inputs && JSON.stringify(period.inputs),
  ])
  return end
}

export async function reassignPeriod(
  transaction: Sql,
  periodId: string,
  assignment: PlanAssignment,
  terms: FrozenTerms,
): Promise<void> {
  await transaction.query("update usage_period set choice = $2, terms = $3 where id = $1", [
    periodId,
    JSON.stringify(assignment),
    JSON.stringify(terms),
  ])
}

export function toPeriod(row: PeriodRow, options: UsageOptions): Period {
  return {
    id: row.id,
    subject: row.subject,
    startsAt: iso(row.from),
    endsAt: iso(row.to),
    closedAt: isoOrNull(row.closedAt),
    closableAt: iso(row.to + options.closeDelayMs),
    plan: row.assignment?.plan ?? null,
    currency: row.terms?.currency ?? null,
    total: row.total,
    hasLateUsage: row.late,
    erased: row.erased,
  }
}
