import { z } from "zod"
import { decodeCursor, pageOf } from "../../../contracts/paging"
import { listUncoveredUsageSchema } from "../../../contracts/periods"
import type { UncoveredUsagePage } from "../../../contracts/periods"
import type { Measure } from "../../../core/events/selection"
import { parse } from "../../../core/input"
import { exactNumber } from "../../../core/numbers"
import { gapsIn, iso } from "../../../core/time"
import type { Window } from "../../../core/time"
import type { Context } from "../context"
import type { Sql } from "../database/sql"
import { subjectsAfter } from "../database/subjects"
import type { CatchUp } from "../ingest/catch-up"
import { selectionOf } from "../log/selection"
import { coverageOf } from "../subscriptions/coverage"

export type GapUsage = Window & Measure & { subject: string; meter: string }

/** What each subject used, meter by meter, in the parts of `window` that none of its periods covers or will. */
export async function usageInGaps(
  { options, log }: Context,
  sql: Sql,
  subjects: string[],
  window: Window,
): Promise<GapUsage[]> {
  const covered = await coverageOf(sql, subjects, window)
  const withGaps = subjects
    .map((subject, index) => ({ subject, gaps: gapsIn(window, covered[index]) }))
    .filter(({ gaps }) => gaps.length > 0)
  const meters = await log.metersOf(
    sql,
    withGaps.map(({ subject }) => subject),
  )
  const asked = withGaps.flatMap(({ subject, gaps }, index) =>
    gaps.flatMap((gap) => meters[index].sort().map((meter) => ({ subject, meter, ...gap }))),
  )
  const measures = await log.measure(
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
    private readonly catchUp: CatchUp,
  ) {}

  async list(input: unknown): Promise<UncoveredUsagePage> {
    const { subject, from, to, limit, cursor } = parse(listUncoveredUsageSchema, input)
    const sql = this.context.database.reads
    const after = decodeCursor(z.tuple([z.int32()]), cursor)
    await this.catchUp.beforeRead({ subject })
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
