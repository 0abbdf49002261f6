import { keyBytes } from "../../../core/events/key"
import { allOf } from "../../../core/events/selection"
import type { Sql } from "../database/sql"
import type { EventLog } from "./event-log"
import type { EventQuery } from "./sink"

const KEYS_AT_ONCE = 2_000

type Progress = { count: number; after: EventQuery["after"] }

/** By meter: how many events have had their keys kept, and the last of them. */
export type KeptKeys = Map<string, Progress>

/** Keeps a fingerprint of each of the subject's keys, going on from `kept`. */
export async function keepKeys(log: EventLog, sql: Sql, subject: string, kept: KeptKeys): Promise<void> {
  const [meters] = await log.metersOf(sql, [subject])
  for (const meter of meters) {
    const selection = allOf(meter, subject)
    const keepFrom = async ({ count, after }: Progress): Promise<Progress> => {
      for (;;) {
        const page = await log.list(sql, { ...selection, after, limit: KEYS_AT_ONCE, withMetadata: false })
        await sql.query(
          `insert into usage_erased_key
           select usage_fingerprint(substring($2::bytea, start, 32)), (select usage_subject_id($1))
           from generate_series(1, length($2::bytea), 32) as start order by 1 on conflict do nothing`,
          [subject, keyBytes(page.map(({ key }) => key))],
        )
        count += page.length
        after = page.at(-1) ?? after
        if (page.length < KEYS_AT_ONCE) return { count, after }
      }
    }
    const start = { count: 0, after: null }
    const earlier = kept.get(meter)
    kept.set(meter, await keepFrom(earlier ?? start))
    if (!earlier) continue

    // Only an event that arrived out of order makes it necessary to read them all again.
    const whole = { edges: [selection.from, selection.to], bySubject: false, byProperties: [], limit: 1 }
    const [cell] = await log.breakdown(sql, { ...selection, ...whole })
    if (cell && cell.eventCount !== kept.get(meter)!.count) await keepFrom(start)
  }
}

/** Those of the keys whose events went with an erasure of their subject. */
export async function erasedKeys(sql: Sql, events: { subject: string; key: string }[]): Promise<Set<string>> {
  if (events.length === 0 || sql.lockedSubjects) return new Set()
  const rows = await sql.query<{ position: number }>(
    `select position from unnest($1::text[]) with ordinality as e(subject, position)
     where exists (select from usage_erased_key where subject_id = usage_subject_id(subject)
       and fingerprint = usage_fingerprint(substring($2::bytea, position::integer * 32 - 31, 32)) offset 0)`,
    [events.map(({ subject }) => subject), keyBytes(events.map(({ key }) => key))],
  )
  return new Set(rows.map(({ position }) => events[position - 1].key))
}
