import type { Sql } from "./sql"

export type SubjectRow = { id: number; name: string }

export function subjectsAfter(sql: Sql, afterId: number, limit: number): Promise<SubjectRow[]> {
  return sql.query(
    "select id, name from usage_subject where id > $1 and name is not null order by id limit $2",
    [afterId, limit],
  )
}

/** The one subject named, or else every subject, some at a time. */
export async function* subjectBatches(sql: Sql, only: string | null, size: number): AsyncGenerator<string[]> {
  if (only !== null) return yield [only]
  for (let afterId = 0; ;) {
    const rows = await subjectsAfter(sql, afterId, size)
    if (rows.length === 0) return
    yield rows.map(({ name }) => name)
    afterId = rows[rows.length - 1].id
  }
}

/** Null for a subject that was never seen. */
export async function subjectIds(sql: Sql, subjects: string[]): Promise<(number | null)[]> {
  const rows = await sql.query<{ id: number | null }>(
    "select usage_subject_id(name) as id from unnest($1::text[]) as name",
    [subjects],
  )
  return rows.map(({ id }) => id)
}

/** From now on, events that occurred before `cutoff` are stored without their metadata. */
export async function markCleared(sql: Sql, subjectId: number, cutoff: number, now: number): Promise<void> {
  await sql.query(
    `update usage_subject set cleared_before_ms = greatest(cleared_before_ms, $2), cleared_ms = greatest(cleared_ms, $3)
     where id = $1`,
    [subjectId, cutoff, cutoff > now ? cutoff : null],
  )
}

/** Removes the name. From now on, events that were accepted before `cutoff` are dropped. */
export async function markErased(sql: Sql, subjectId: number, cutoff: number): Promise<void> {
  await sql.query("update usage_subject set name = null, erased_ms = $2 where id = $1", [subjectId, cutoff])
}

/** A condition on `usage_subject`, given the placeholders of a search's text and of the names that it includes. */
export function matchesSearch(search: string, including: string): string {
  return `(strpos(lower(name), lower(${search} collate "C")) > 0 or name = any (${including}))`
}
