import type { KeyedEvent } from "../../../../core/events/event"
import { keyBytes } from "../../../../core/events/key"
import type { Sql } from "../../database/sql"

/** What an append knows once it holds its subjects. */
export type AppendLock = {
  subjectIds: Map<string, number>
  withCutoffs: string[]
  sequence: number
  now: number
}

export async function lockSubjectsOf(transaction: Sql, events: { subject: string }[]): Promise<AppendLock> {
  const subjects = [...new Set(events.map(({ subject }) => subject))]
  // A store may be slower than the limit that frees a frozen process's locks. Past this one the append fails, safely.
  await transaction.query("set local idle_in_transaction_session_timeout = '30s'")
  const [{ ids, hasCutoffs, ...drawn }] = await transaction.query<
    Pick<AppendLock, "sequence" | "now"> & { ids: number[]; hasCutoffs: boolean }
  >(
    `select to_json(ids) as ids, has_cutoffs as "hasCutoffs", nextval('usage_sequence') as sequence, usage_now() as now
     from usage_lock_subjects($1)`,
    [subjects],
  )
  const marked = hasCutoffs
    ? await transaction.query<{ position: number }>(
        `select position from unnest($1::integer[]) with ordinality as given(id, position) join usage_subject using (id)
         where erased_ms is not null or cleared_before_ms is not null`,
        [ids],
      )
    : []
  return {
    ...drawn,
    subjectIds: new Map(subjects.map((subject, index) => [subject, ids[index]])),
    withCutoffs: marked.map(({ position }) => subjects[position - 1]),
  }
}

const VERDICTS = ["kept", "without_metadata", "dropped"] as const

/** Postgres is shown only the events of subjects that were cleared or erased. Any other is kept whole. */
export async function applyCutoffs(
  transaction: Sql,
  all: KeyedEvent[],
  { subjectIds, withCutoffs }: AppendLock,
): Promise<Map<KeyedEvent, (typeof VERDICTS)[number]>> {
  if (withCutoffs.length === 0) return new Map()
  const numbers = new Map(withCutoffs.map((subject, index) => [subject, index + 1]))
  const events = all.filter(({ subject }) => numbers.has(subject))
  const [{ verdicts }] = await transaction.query<{ verdicts: number[] }>(
    "select to_json(usage_apply_cutoffs($1, $2, $3, $4, $5, $6)) as verdicts",
    [
      withCutoffs,
      withCutoffs.map((subject) => subjectIds.get(subject)),
      events.map(({ subject }) => numbers.get(subject)),
      keyBytes(events.map(({ key }) => key)),
      events.map(({ occurredAt }) => occurredAt),
      events.map(({ acceptedAt }) => acceptedAt),
    ],
  )
  return new Map(events.map((event, index) => [event, VERDICTS[verdicts[index]]]))
}
