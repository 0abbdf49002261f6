import { z } from "zod"
import { parse } from "../../../core/input"
import { exactNumber } from "../../../core/numbers"
import { decodeCursor, pageOf } from "../../../contracts/paging"
import { listUncoveredUsageSchema } from "../../../contracts/periods"
import type { UncoveredUsagePage } from "../../../contracts/periods"
import type { Measure } from "../../../core/events/selection"
import { ALL_TIME, gapsIn, iso } from "../../../core/time"
import type { Window } from "../../../core/time"
import type { Context } from "../context"
import { subjectsAfter } from "../database/subjects"
import { selectionOf } from "../reports/reader"
import type { Sql } from "../log/sink"
import type { Upkeep } from "../maintenance/maintenance"

export type GapUsage = Window & Measure & { subject: string; meter: string }

/** What each subject used, meter by meter, in the parts of `window` that none of its periods covers or will. */
export async function usageInGaps(
  { options, sinks }: Context,
  sql: Sql,
  subjects: string[],
  window: Window,
): Promise<GapUsage[]> {
  const rows = await sql.query<{ covered: Window[] }>(
    `select to_json(array(
       select json_build_object('from', from_ms, 'to', to_ms) from (
         select from_ms, to_ms from usage_period where subject_id = found and to_ms > $2 and from_ms < $3
         union all select next_ms, $4 from usage_subscription where subject_id = found) p order by from_ms)) as covered
     from (select usage_subject_id(subject) as found from unnest($1::text[]) as subject offset 0) s`,
    [subjects, window.from, window.to, ALL_TIME.to],
  )
  const withGaps = subjects
    .map((subject, index) => ({ subject, gaps: gapsIn(window, rows[index].covered) }))
    .filter(({ gaps }) => gaps.length > 0)
  const meters = await sinks.metersOf(
    sql,
    withGaps.map(({ subject }) => subject),
  )
  const asked = withGaps.flatMap(({ subject, gaps }, index) =>
    gaps.flatMap((gap) => meters[index].sort().map((meter) => ({ subject, meter, ...gap }))),
  )
  const measures = await sinks.measure(
    sql,
    asked.map((gap) => selectionOf(options, gap)),
    { fromRows: false },
  )
  return asked
    .map((gap, index) => ({ ...gap, ...measures[index] }))
    .filter(({ eventCount }) => eventCount > 0)
}

export class UncoveredUsage {
  constructor(
    private readonly context: Context,
    private readonly upkeep: Upkeep,
  ) {}

  async list(input: unknown): Promise<UncoveredUsagePage> {
    const { subject, from, to, limit, cursor } = parse(listUncoveredUsageSchema, input)
    const sql = this.context.database.reads
    const after = decodeCursor(z.tuple([z.int32()]), cursor)
    await this.upkeep.beforeRead()
    const candidates = subject
      ? [{ id: 0, name: subject }]
      : await subjectsAfter(sql, after?.[0] ?? 0, limit + 1)
    const { rows, nextCursor } = pageOf(candidates, limit, ({ id }) => [id])
    const found = await usageInGaps(
      this.context,
      sql,
      rows.map(({ name }) => name),
      { from, to },
    )
    const usage = found.map((gap) => ({
      subject: gap.subject,
      meter: gap.meter,
      from: iso(gap.from),
      to: iso(gap.to),
      total: exactNumber(gap.total, `The total of "${gap.meter}"`),
      eventCount: gap.eventCount,
    }))
    return { usage, nextCursor }
  }
}
