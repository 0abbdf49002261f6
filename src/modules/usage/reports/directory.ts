import { z } from "zod"
import { name, parse } from "../../../core/input"
import { listSubjectsSchema } from "../../../contracts/overview"
import type { SubjectPage } from "../../../contracts/overview"
import { decodeCursor, pageOf } from "../../../contracts/paging"
import type { Context } from "../context"
import type { Upkeep } from "../maintenance/maintenance"

export class Directory {
  constructor(
    private readonly context: Context,
    private readonly upkeep: Upkeep,
  ) {}

  /** By id, with an exact match first. It reads every name, which spares each new subject an index entry. */
  async list(input: unknown): Promise<SubjectPage> {
    const { database, sinks } = this.context
    const { search = "", limit, cursor } = parse(listSubjectsSchema, input)
    const after = decodeCursor(z.tuple([name]), cursor)
    await this.upkeep.beforeRead()
    const found = await database.reads.query<{ subject: string; plan: string | null }>(
      `select name as subject,
         (select choice ->> 'plan' from (
            select choice, 1 from usage_period where subject_id = s.id and to_ms > now and from_ms <= now
            union all select choice, 2 from usage_subscription where subject_id = s.id and next_ms <= now
            order by 2 limit 1) running) as plan
       from (select id, name from usage_subject
             where strpos(lower(name), lower($1 collate "C")) > 0
               and ($2::text is null or (name <> $1, name) > ($2 <> $1, $2))
             order by name <> $1, name limit $3) s, usage_now() as now
       order by name <> $1, name`,
      [search, after?.[0], limit + 1],
    )
    const { rows, nextCursor } = pageOf(found, limit, ({ subject }) => [subject])
    const meters = await sinks.metersOf(
      database.reads,
      rows.map(({ subject }) => subject),
    )
    return { subjects: rows.map((row, index) => ({ ...row, meters: meters[index].sort() })), nextCursor }
  }
}
