import type { Figure, MeterFigures, UnbilledUsage } from "../../../contracts/overview"
import { bucketEdges } from "../../../core/calendar"
import type { Window } from "../../../core/time"
import type { Context } from "../context"
import { databaseNow } from "../database/locks"
import { subjectIds } from "../database/subjects"
import { dayOf, readDays } from "../log/postgres/days"
import { selectionOf } from "../log/selection"
import type { BreakdownCell } from "../log/sink"
import { meterOptions } from "../options"
import type { UsageOptions } from "../options"
import { findUnbilled } from "./unbilled"

const TOP_SUBJECTS = 10
const UNBILLED_SUBJECTS = 3
const NO_LIMIT = 2 ** 31 - 1

/** It outlives an erasure, so it holds subjects' ids and not their names. */
export type MeterSurvey = {
  meter: string
  /** Null for a live meter. */
  figures: MeterFigures | null
  top: (Figure & { subjectId: number })[]
  unbilled: (Omit<UnbilledUsage, "meter" | "subjects"> & { subjectIds: number[] })[]
}

export type Survey = { at: number; meters: MeterSurvey[] }

/** Whether the days that appends keep up are the meter's figures. */
export function isLive(options: UsageOptions, elsewhere: Set<string>, meter: string): boolean {
  return meterOptions(options, meter).aggregation === "sum" && !elsewhere.has(meter)
}

const figureOf = ({ total, eventCount }: BreakdownCell): Figure => ({ total: String(total), eventCount })

async function surveyMeter(
  context: Context,
  meter: string,
  month: Window,
  live: boolean,
): Promise<MeterSurvey | null> {
  const { options, log, database } = context
  const cells = (edges: number[], bySubject: boolean): Promise<BreakdownCell[]> =>
    log.breakdown(database.reads, {
      ...selectionOf(options, { ...month, meter }),
      edges,
      bySubject,
      byProperties: [],
      limit: NO_LIMIT,
    })
  const idsOf = (named: { subject: string }[]): Promise<number[]> =>
    subjectIds(
      database.reads,
      named.map(({ subject }) => subject),
    ) as Promise<number[]>

  const used = (await cells([month.from, month.to], true))
    .filter((cell): cell is BreakdownCell & { subject: string } => cell.subject !== null)
    .sort((left, right) => Number(right.total - left.total) || (left.subject < right.subject ? -1 : 1))
  if (used.length === 0) return null
  const topIds = await idsOf(used.slice(0, TOP_SUBJECTS))
  const survey: MeterSurvey = {
    meter,
    figures: null,
    top: topIds.map((subjectId, index) => ({ subjectId, ...figureOf(used[index]) })),
    unbilled: [],
  }

  if (!live) {
    // A peak or a count of distinct values does not follow from those of the days or the subjects.
    const [whole] = await cells([month.from, month.to], false)
    if (!whole) return null
    const edges = bucketEdges(month, "day", "UTC")
    const days = (await cells(edges, false)).sort((left, right) => left.bucket - right.bucket)
    survey.figures = {
      ...figureOf(whole),
      days: days.map((cell) => ({ day: dayOf(edges[cell.bucket]), ...figureOf(cell) })),
    }
  }

  const unbilled = await findUnbilled(
    context,
    meter,
    month,
    used.filter(({ eventCount }) => eventCount > 0),
  )
  for (const reason of ["no_period", "no_rate"] as const) {
    const own = unbilled.filter((one) => one.reason === reason).sort((a, b) => b.eventCount - a.eventCount)
    if (own.length === 0) continue
    survey.unbilled.push({
      reason,
      eventCount: own.reduce((sum, { eventCount }) => sum + eventCount, 0),
      subjectCount: own.length,
      subjectIds: await idsOf(own.slice(0, UNBILLED_SUBJECTS)),
    })
  }
  return survey
}

/** One pass over a month, through the interface that every sink has. Its cost grows with the month. */
export async function surveyMonth(context: Context, month: Window): Promise<Survey> {
  const sql = context.database.reads
  const survey: Survey = { at: await databaseNow(sql), meters: [] }
  const elsewhere = await context.log.externalMeters(sql)
  // A level can be held through a month that has no events.
  const carried = Object.entries(context.options.meters).flatMap(([meter, { carry }]) => (carry ? meter : []))
  for (const meter of new Set([...elsewhere, ...carried, ...(await readDays(sql, month)).keys()])) {
    const found = await surveyMeter(context, meter, month, isLive(context.options, elsewhere, meter))
    if (found) survey.meters.push(found)
  }
  return survey
}
