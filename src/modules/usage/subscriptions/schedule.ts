import { boundaryAfter } from "../../../core/calendar"
import type { PlanChoice } from "../../../contracts/periods"
import type { FrozenTerms } from "../../../core/rating/terms"
import type { UsageOptions } from "../options"
import type { Sql } from "../log/sink"
import { insertPeriods } from "../periods/store"
import type { NewPeriod } from "../periods/store"
import { planTerms } from "../plans/catalogue"

/** What opens a subject's periods from `nextAt` on. The running period has its own copy of what opened it. */
export type Schedule = {
  subjectId: number
  subject: string
  choice: PlanChoice
  terms: FrozenTerms
  nextAt: number
  quotaFrom: number
}

const SELECT = `select subject_id as "subjectId", subject, choice, terms, next_ms as "nextAt", quota_from_ms as "quotaFrom"
  from usage_subscription`

export async function readSubscription(sql: Sql, subjectId: number): Promise<Schedule | null> {
  const [schedule] = await sql.query<Schedule>(`${SELECT} where subject_id = $1`, [subjectId])
  return schedule ?? null
}

export async function saveSubscriptions(transaction: Sql, schedules: Schedule[]): Promise<void> {
  await transaction.query(
    `insert into usage_subscription (subject_id, subject, choice, terms, next_ms, quota_from_ms)
     select * from json_to_recordset($1) as s("subjectId" integer, subject text, choice json, terms json, "nextAt" bigint, "quotaFrom" bigint)
     on conflict (subject_id) do update set choice = excluded.choice, terms = excluded.terms, next_ms = excluded.next_ms,
       quota_from_ms = excluded.quota_from_ms`,
    [JSON.stringify(schedules)],
  )
}

export async function deleteSubscription(transaction: Sql, subjectId: number): Promise<void> {
  await transaction.query("delete from usage_subscription where subject_id = $1", [subjectId])
}

/** Opens every period of these locked subjects that has begun by `now`, and returns how many. */
export async function openDuePeriods(
  transaction: Sql,
  options: UsageOptions,
  subjectIds: number[],
  now: number,
): Promise<number> {
  const due = await transaction.query<Schedule>(`${SELECT} where subject_id = any ($1) and next_ms <= $2`, [
    subjectIds,
    now,
  ])
  if (due.length === 0) return 0
  const periods: NewPeriod[] = []
  for (const schedule of due) {
    const { subject, subjectId, choice } = schedule
    const cycle = { ...choice, anchor: Date.parse(choice.anchor) }
    schedule.terms = planTerms(options, choice) ?? schedule.terms
    while (schedule.nextAt <= now) {
      const { nextAt: from, quotaFrom, terms } = schedule
      const to = boundaryAfter(cycle, from)
      periods.push({ subject, subjectId, from, to, quotaFrom, choice, terms })
      schedule.nextAt = schedule.quotaFrom = to
    }
  }
  await insertPeriods(transaction, periods)
  await saveSubscriptions(transaction, due)
  return periods.length
}
