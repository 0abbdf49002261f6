import { z } from "zod"
import { decodeCursor, pageOf } from "../../../contracts/paging"
import type { ListedPeriod, listPeriodsSchema, PlanAssignment } from "../../../contracts/periods"
import { name } from "../../../core/input"
import type { Window } from "../../../core/time"
import type { Sql } from "../database/sql"
import { matchesSearch } from "../database/subjects"
import { RESULT_TOTAL, selectPeriods } from "./store"
import type { PeriodRow } from "./store"

export type PeriodRef = Pick<PeriodRow, "id" | "subject">

const STATUSES = {
  open: "closed_ms is null",
  due: "closed_ms is null and not erased",
  closed: "closed_ms is not null",
  late: "closed_ms is not null and late_sequence is not null and not erased",
}

/** The latest start first. An erased subject has no name left to search, and is found by its whole id. */
export async function listPeriods(
  sql: Sql,
  { subject, search, including, status, invoiced, limit, cursor }: z.output<typeof listPeriodsSchema>,
  closeDelayMs: number,
): Promise<{ rows: PeriodRow[]; nextCursor: string | null }> {
  const before = decodeCursor(z.tuple([z.int(), name]), cursor)
  const found = await selectPeriods(
    sql,
    `where ($1::text is null or subject_id = (select usage_subject_id($1)))
       and ($7::text is null or subject_id in (
         select id from usage_subject where ${matchesSearch("$7", "$8")} union all select usage_subject_id($7)))
       and ${status ? STATUSES[status] : "true"}
       and ($2::bigint is null or to_ms <= (select usage_now() - $2))
       and ($6::boolean is null or $6 and closed_ms is not null and uninvoiced = 0 or not $6 and uninvoiced <> 0)
       and ($3::bigint is null or (from_ms, id) < ($3, $4))
     order by from_ms desc, id desc limit $5`,
    [
      subject,
      status === "due" ? closeDelayMs : null,
      before?.[0],
      before?.[1],
      limit + 1,
      invoiced,
      search,
      including,
    ],
  )
  return pageOf(found, limit, ({ from, id }) => [from, id])
}

export type Invoicing = Pick<ListedPeriod, "invoiced" | "uninvoicedTotal">

/** For each period, how much of it is marked as invoiced. */
export function invoicingOf(sql: Sql, periodIds: string[]): Promise<Invoicing[]> {
  return sql.query(
    `select invoicing.* from unnest($1::text[]) with ordinality as p(id, place), lateral (
       select case when bool_and(invoiced_ms is null) then 'none' when bool_or(invoiced_ms is null) then 'some'
           when count(*) > 0 then 'all' end as invoiced,
         nullif(sum(${RESULT_TOTAL} * (invoiced_ms is null)::integer), 'NaN')::bigint as "uninvoicedTotal"
       from usage_result r join usage_result_state s on s.result_id = r.id where period_id = p.id) invoicing
     order by place`,
    [periodIds],
  )
}

/** Each has a partial index. A close is due if the period ended by `$1`, an adjustment if there was none since. */
const DUE = {
  close: "closed_ms is null and choice is not null and to_ms <= $1",
  adjust: "closed_ms is not null and late_sequence is not null and coalesce(adjusted_ms, 0) <= $1",
}

export type DueWork = keyof typeof DUE

export async function* duePeriods(
  sql: Sql,
  work: DueWork,
  by: number,
  size: number,
): AsyncGenerator<PeriodRef[]> {
  for (let after = { to: 0, id: "" }; ;) {
    const due = await sql.query<PeriodRef & { to: number }>(
      `select id, to_ms as "to", (select name from usage_subject where id = subject_id) as subject
       from usage_period where ${DUE[work]} and (to_ms, id) > ($2, $3) order by to_ms, id limit $4`,
      [by, after.to, after.id, size],
    )
    if (due.length === 0) return
    yield due
    after = due[due.length - 1]
  }
}

/** These subjects' open periods that a subscription opened and that ended by `by`, the earliest first. */
export function unclosedPeriodsOf(sql: Sql, subjects: string[], by: number): Promise<PeriodRef[]> {
  // The subtractions here and below keep the planner off the index of all subjects' due periods.
  return sql.query(
    `select p.id, subject from unnest($2::text[]) as subject,
       lateral (select id, to_ms from usage_period
         where subject_id = (select usage_subject_id(subject))
           and closed_ms is null and choice is not null and $1 - to_ms >= 0 offset 0) p
     order by to_ms, id`,
    [by, subjects],
  )
}

/** Those of these periods that must wait for an earlier one. A period opened by hand holds up no other. */
export async function behindOpenPeriods(sql: Sql, periodIds: string[]): Promise<Set<string>> {
  const rows = await sql.query<{ id: string }>(
    `select id from usage_period p where id = any ($1) and closed_ms is null and exists (
       select from usage_period
       where subject_id = p.subject_id and p.from_ms - to_ms >= 0 and closed_ms is null and choice is not null offset 0)`,
    [periodIds],
  )
  return new Set(rows.map(({ id }) => id))
}

/** The earliest start, from `since` on, of a subject's periods whose scheduled end is after `instant`. */
export async function firstStillInCycle(
  sql: Sql,
  subjectId: number,
  since: number,
  instant: number,
): Promise<number> {
  const [{ from }] = await sql.query<{ from: number }>(
    `select from_ms as "from" from usage_period
     where subject_id = $1 and to_ms > $2 and quota_to_ms > $3 and not erased order by to_ms limit 1`,
    [subjectId, since, instant],
  )
  return from
}

type TrialHistory = { mayHaveTrial: boolean; trialFrom: number | null }

/** A trial is for a subject that has had none, has never paid a base, and is new to the plan. */
export async function trialHistory(sql: Sql, subjectId: number, plan: string): Promise<TrialHistory> {
  const [history] = await sql.query<TrialHistory>(
    `select bool_or(trial or choice ->> 'plan' = $2 or (terms ->> 'baseAmount')::bigint > 0) is not true as "mayHaveTrial",
       min(from_ms) filter (where trial) as "trialFrom"
     from usage_period where subject_id = $1 and choice is not null`,
    [subjectId, plan],
  )
  return history
}

export type PeriodEnd = { id: string; subject: string; to: number }

/** By id. An erased period is left out, since nothing more can be billed in it. */
export async function endsOfPeriods(sql: Sql, periodIds: string[]): Promise<Map<string | null, PeriodEnd>> {
  if (periodIds.length === 0) return new Map()
  const rows = await sql.query<PeriodEnd>(
    `select id, (select name from usage_subject where id = subject_id) as subject, to_ms as "to"
     from usage_period where id = any ($1) and not erased`,
    [periodIds],
  )
  return new Map(rows.map((row) => [row.id, row]))
}

export type PeriodSpan = Pick<PeriodRow, "from" | "to" | "assignment" | "terms" | "erased">

/** For each subject, its periods that overlap `window`, in order. */
export async function periodsOverlapping(
  sql: Sql,
  subjects: string[],
  window: Window,
): Promise<PeriodSpan[][]> {
  const rows = await sql.query<{ periods: PeriodSpan[] }>(
    `select to_json(array(
       select json_build_object('from', from_ms, 'to', to_ms, 'assignment', choice, 'terms', terms, 'erased', erased)
       from usage_period where subject_id = found and to_ms > $2 and from_ms < $3 order by from_ms)) as periods
     from (select usage_subject_id(subject) as found from unnest($1::text[]) as subject offset 0) s`,
    [subjects, window.from, window.to],
  )
  return rows.map(({ periods }) => periods)
}

/** The overrides of all periods that have not ended. */
export async function runningOverrides(sql: Sql): Promise<Pick<PlanAssignment, "overrides">[]> {
  return sql.query(
    `select distinct choice::jsonb -> 'overrides' as overrides from usage_period
     where to_ms > (select usage_now()) and closed_ms is null and choice is not null`,
  )
}
