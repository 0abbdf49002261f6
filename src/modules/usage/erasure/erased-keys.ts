import { SUM } from "../../../core/selection"
import { ALL_TIME } from "../../../core/time"
import { keyBytes } from "../../../providers/postgres/encoding"
import type { Context } from "../context"
import type { EventQuery, Sql } from "../sink"

const KEYS_AT_ONCE = 2_000

/** How many events of each meter have had their keys kept. */
export type KeptKeys = Map<string, number>

/** Keeps a fingerprint of each of the subject's keys. A meter that has not grown since `kept` is not read again. */
export async function keepKeys({ sinks }: Context, sql: Sql, subject: string, kept: KeptKeys): Promise<void> {
  const [meters] = await sinks.metersOf(sql, [subject])
  for (const meter of meters) {
    const selection = { ...SUM, ...ALL_TIME, meter, subject, match: null, except: [] }
    const whole = { edges: [ALL_TIME.from, ALL_TIME.to], bySubject: false, byProperties: [], limit: 1 }
    const [cell] = await sinks.breakdown(sql, { ...selection, ...whole })
    if (cell?.eventCount === kept.get(meter)) continue

    const query: EventQuery = { ...selection, after: null, limit: KEYS_AT_ONCE, withMetadata: false }
    let count = 0
    do {
      const page = await sinks.list(sql, query)
      count += page.length
      query.after = page[KEYS_AT_ONCE - 1] ?? null
      await sql.query(
        `insert into usage_erased_key
         select usage_fingerprint(substring($2::bytea, start, 32)), (select usage_subject_id($1))
         from generate_series(1, length($2::bytea), 32) as start order by 1 on conflict do nothing`,
        [subject, keyBytes(page.splice(0).map(({ key }) => key))],
      )
    } while (query.after)
    kept.set(meter, count)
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
