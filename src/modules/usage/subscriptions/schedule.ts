import type { PlanAssignment } from "../../../contracts/periods"
import type { Inputs } from "../../../core/rating/inputs"
import type { FrozenTerms } from "../../../core/rating/terms"
import type { Sql } from "../database/sql"
import { runningOverrides } from "../periods/search"
import type { CutCycle } from "./cut-cycle"

/** A year whose base was billed in advance, and that still has months to open. */
export type PaidYear = {
  assignment: PlanAssignment
  terms: FrozenTerms
  advance: NonNullable<Inputs["advance"]>
}

/** What the next periods take over from the past. */
export type Carried = {
  /** The assignment's first period is a trial until then. */
  trialEndsAt?: number
  /** The next period starts inside this cycle. */
  cutCycle?: CutCycle
  /** Its months come before the assignment's first period. */
  year?: PaidYear
  /** Nothing comes after `year`. */
  cancelled?: boolean
}

/** What opens a subject's periods from `nextAt` on. The running period has its own copy of what opened it. */
export type Schedule = {
  subjectId: number
  subject: string
  assignment: PlanAssignment
  terms: FrozenTerms
  nextAt: number
  quotaFrom: number
  carried: Carried
}

const SELECT = `select subject_id as "subjectId", subject, choice as assignment, terms, next_ms as "nextAt", quota_from_ms as "quotaFrom",
  carried from usage_subscription`

export async function readSubscription(sql: Sql, subjectId: number): Promise<Schedule | null> {
  const [schedule] = await sql.query<Schedule>(`${SELECT} where subject_id = $1`, [subjectId])
  return schedule ?? null
}

export function subscriptionsOf(sql: Sql, subjects: string[]): Promise<Schedule[]> {
  const ids = "array(select usage_subject_id(name) from unnest($1::text[]) as name)"
  return sql.query(`${SELECT} where subject_id = any (${ids})`, [subjects])
}

type Due = Pick<Schedule, "subject" | "subjectId" | "nextAt">

/** Those whose next period has begun by `now`, some at a time. */
export async function* dueSubscriptions(sql: Sql, now: number, size: number): AsyncGenerator<Due[]> {
  for (let after = { nextAt: -1, subjectId: 0 }; ;) {
    const due = await sql.query<Due>(
      `select subject, subject_id as "subjectId", next_ms as "nextAt" from usage_subscription
       where next_ms <= $1 and (next_ms, subject_id) > ($2, $3) order by next_ms, subject_id limit $4`,
      [now, after.nextAt, after.subjectId, size],
    )
    if (due.length === 0) return
    yield due
    after = due[due.length - 1]
  }
}

/** The meters on which the overrides of a subscription, running or still to start, set a quota. */
export async function metersWithOwnQuotas(sql: Sql): Promise<string[]> {
  const scheduled = await sql.query<Pick<PlanAssignment, "overrides">>(
    "select distinct choice::jsonb -> 'overrides' as overrides from usage_subscription",
  )
  const all = [...scheduled, ...(await runningOverrides(sql))]
  return all.flatMap(({ overrides }) => overrides?.quotas ?? []).map(({ meter }) => meter)
}

export async function saveSubscriptions(transaction: Sql, schedules: Schedule[]): Promise<void> {
  await transaction.query(
    `insert into usage_subscription (subject_id, subject, choice, terms, next_ms, quota_from_ms, carried)
     select * from json_to_recordset($1) as s("subjectId" integer, subject text, assignment json, terms json, "nextAt" bigint, "quotaFrom" bigint,
       carried json)
     on conflict (subject_id) do update set choice = excluded.choice, terms = excluded.terms, next_ms = excluded.next_ms,
       quota_from_ms = excluded.quota_from_ms, carried = excluded.carried`,
    [JSON.stringify(schedules)],
  )
}

export async function deleteSubscriptions(transaction: Sql, subjectIds: number[]): Promise<void> {
  if (subjectIds.length === 0) return
  await transaction.query("delete from usage_subscription where subject_id = any ($1)", [subjectIds])
}

export function dueSchedules(transaction: Sql, subjectIds: number[], now: number): Promise<Schedule[]> {
  return transaction.query(`${SELECT} where subject_id = any ($1) and next_ms <= $2`, [subjectIds, now])
}
