import type { Sql } from "../log/sink"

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
