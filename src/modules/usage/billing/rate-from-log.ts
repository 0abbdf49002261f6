import { hasLine, lineSelections, linesOf, previewLinesOf } from "../../../core/rating/rating"
import type { Line, LineSelection, PreviewLine, RatedPeriod } from "../../../core/rating/rating"
import type { Sql } from "../database/sql"
import type { EventLog } from "../log/event-log"
import { measureBills, totalBills } from "../log/lines"
import type { RatingSource } from "../periods/prior-usage"

export type Rating = {
  lines: Line[]
  /** Each usage line's packed hour hashes, in the lines' order. */
  hours: Buffer[]
  lastSequence: number
  arrivalSum: bigint
}

async function billsOf(sql: Sql, log: EventLog, periods: RatedPeriod[]): Promise<LineSelection[][]> {
  const meters = await log.metersOf(
    sql,
    periods.map(({ subject }) => subject),
  )
  return periods.map((period, index) => lineSelections(period, meters[index]))
}

/** Measures the periods' lines in the log, all in one go, and rates them. */
export async function rateFromLog(
  sql: Sql,
  log: EventLog,
  periods: RatedPeriod[],
  source: RatingSource,
): Promise<Rating[]> {
  const bills = await billsOf(sql, log, periods)
  const measured = await measureBills(sql, log, bills, source)
  return periods.map((period, index) => {
    const [selections, measures] = [bills[index], measured[index]]
    return {
      lines: linesOf(period, selections, measures),
      hours: measures.filter((measure, line) => hasLine(selections[line], measure)).map(({ hours }) => hours),
      lastSequence: Math.max(0, ...measures.map(({ lastSequence }) => lastSequence)),
      arrivalSum: measures.reduce((sum, { arrivals }) => sum + arrivals, 0n),
    }
  })
}

/** A period's lines so far, from cached totals. */
export async function previewFromLog(sql: Sql, log: EventLog, period: RatedPeriod): Promise<PreviewLine[]> {
  const bills = await billsOf(sql, log, [period])
  const [totals] = await totalBills(sql, log, bills)
  return previewLinesOf(period, bills[0], totals)
}
