import { hasLine, lineSelections, linesOf } from "../../../core/rating/rating"
import type { Line, RatedPeriod } from "../../../core/rating/rating"
import type { Sql } from "../database/sql"
import type { EventLog } from "../log/event-log"

export type Rating = {
  lines: Line[]
  /** Each usage line's packed hour hashes, in the lines' order. */
  hours: Buffer[]
  lastSequence: number
  arrivalSum: bigint
}

export type RatingSource = { before?: number; fromRows: boolean }

/** Measures the periods' lines in the log, all in one go, and rates them. */
export async function rateFromLog(
  sql: Sql,
  log: EventLog,
  periods: RatedPeriod[],
  source: RatingSource,
): Promise<Rating[]> {
  const meters = await log.metersOf(
    sql,
    periods.map(({ subject }) => subject),
  )
  const selections = periods.map((period, index) => lineSelections(period, meters[index]))
  const measures = await log.measure(
    sql,
    selections.flat().map((selection) => Object.assign(selection, { before: source.before })),
    source,
  )
  let start = 0
  return periods.map((period, index) => {
    const own = measures.slice(start, (start += selections[index].length))
    return {
      lines: linesOf(period, selections[index], own),
      hours: own
        .filter((measure, line) => hasLine(selections[index][line], measure))
        .map(({ hours }) => hours),
      lastSequence: Math.max(0, ...own.map(({ lastSequence }) => lastSequence)),
      arrivalSum: own.reduce((sum, { arrivals }) => sum + arrivals, 0n),
    }
  })
}
