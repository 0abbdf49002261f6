import { addsUp } from "../../../core/rating/rate-amount"
import { lineSelections, pricedTotal } from "../../../core/rating/rating"
import type { LineSelection, RatedPeriod } from "../../../core/rating/rating"
import type { Sql } from "../database/sql"
import type { EventLog } from "../log/event-log"
import { measureBills, totalBills } from "../log/lines"
import type { LineTotal } from "../log/sink"

/** A rating reads the events below `before`, or all of them. An audit reads the rows, and trusts no cache. */
export type RatingSource = { before?: number; fromRows: boolean }

export function totalsFrom(
  sql: Sql,
  log: EventLog,
  bills: LineSelection[][],
  source: RatingSource,
): Promise<LineTotal[][]> {
  const isSoFar = !source.fromRows && source.before === undefined
  return isSoFar ? totalBills(sql, log, bills) : measureBills(sql, log, bills, source)
}

/** For each rate, the earlier usage of the cycle that counts toward its price. A rate that was added has none. */
function priorSelections({ subject, from, terms, inputs }: RatedPeriod): (LineSelection | null)[] {
  if (!inputs?.prior) return []
  return lineSelections({ subject, from: Date.parse(inputs.prior.from), to: from, terms }, []).map(
    (selection) => (addsUp(terms, selection.meter) && selection.from < selection.to ? selection : null),
  )
}

/** Measures the earlier usage of these periods' cycles, all in one go, and puts it in their inputs. */
export async function withPriorUsage<Period extends RatedPeriod>(
  sql: Sql,
  log: EventLog,
  periods: Period[],
  source: RatingSource,
): Promise<Period[]> {
  const selections = periods.map(priorSelections)
  const bills = selections.map((own) => own.filter((selection) => selection !== null))
  const answers = (await totalsFrom(sql, log, bills, source)).flat()
  const measured = new Map(bills.flat().map((selection, index) => [selection, answers[index]]))
  return periods.map((period, index) => {
    if (!period.inputs?.prior) return period
    const totals = selections[index].map((selection) => {
      if (!selection) return null
      const total = pricedTotal(measured.get(selection)!)
      // Corrections that outweighed the usage were priced as zero, and leave nothing to count on from.
      return String(total > 0n ? total : 0n)
    })
    return { ...period, inputs: { ...period.inputs, prior: { from: period.inputs.prior.from, totals } } }
  })
}
