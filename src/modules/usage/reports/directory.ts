import { z } from "zod"
import { listSubjectsSchema } from "../../../contracts/overview"
import type { SubjectPage } from "../../../contracts/overview"
import { decodeCursor, pageOf } from "../../../contracts/paging"
import { name, parse } from "../../../core/input"
import type { Context } from "../context"
import { databaseNow } from "../database/locks"
import { matchesSearch } from "../database/subjects"
import { FREE_SUBJECTS } from "../ingest/catch-up"
import type { CatchUp } from "../ingest/catch-up"
import { coverageOf } from "../subscriptions/coverage"

export class Directory {
  constructor(
    private readonly context: Context,
    private readonly catchUp: CatchUp,
  ) {}

  /** By id, with an exact match first. It reads every name, which spares each new subject an index entry. */
  async list(input: unknown): Promise<SubjectPage> {
    const { database, log } = this.context
    const { search = "", including, limit, cursor } = parse(listSubjectsSchema, input)
    const after = decodeCursor(z.tuple([name]), cursor)
    await this.catchUp.beforeRead(FREE_SUBJECTS)
    const found = await database.reads.query<{ subject: string }>(
      `select name as subject from usage_subject
       where ${matchesSearch("$1", "$4")} and ($2::text is null or (name <> $1, name) > ($2 <> $1, $2))
       order by name <> $1, name limit $3`,
      [search, after?.[0], limit + 1, including],
    )
    const { rows, nextCursor } = pageOf(found, limit, ({ subject }) => [subject])
    const names = rows.map(({ subject }) => subject)
    const now = await databaseNow(database.reads)
    const running = await coverageOf(database.reads, names, { from: now, to: now + 1 })
    const meters = await log.metersOf(database.reads, names)
    const subjects = names.map((subject, index) => ({
      subject,
      plan: running[index][0]?.assignment?.plan ?? null,
      meters: meters[index].sort(),
    }))
    return { subjects, nextCursor }
  }
}
