import type { Sql } from "../database/sql"

const JOINED = "coalesce((choice ->> 'joinedVersion')::integer, 1)"

export type SubscriberCount = { plan: string; joined: number; count: number }

export function countSubscribers(sql: Sql): Promise<SubscriberCount[]> {
  return sql.query(
    `select choice ->> 'plan' as plan, ${JOINED} as joined, count(*) from usage_subscription group by 1, 2`,
  )
}

export type Subscriber = { id: number; subject: string; joined: number; hasOverrides: boolean }

/** Those who joined the plan at one of these versions, in order of id. */
export function subscribersOf(
  sql: Sql,
  plan: string,
  joined: number[],
  page: { after: number; limit: number },
): Promise<Subscriber[]> {
  return sql.query(
    `select subject_id as id, subject, ${JOINED} as joined, choice ->> 'overrides' is not null as "hasOverrides"
     from usage_subscription where subject_id > $3 and choice ->> 'plan' = $1 and ${JOINED} = any ($2)
     order by subject_id limit $4`,
    [plan, joined, page.after, page.limit],
  )
}
