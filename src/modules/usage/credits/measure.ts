import { cutsOf, stretchesOf } from "../../../core/credits/offers"
import type { Offer } from "../../../core/credits/offers"
import { noUsage } from "../../../core/credits/stretches"
import type { CreditedPeriod, Stretch } from "../../../core/credits/stretches"
import { lineSelections } from "../../../core/rating/rating"
import type { Window } from "../../../core/time"
import type { Sql } from "../database/sql"
import type { EventLog } from "../log/event-log"
import { totalsFrom } from "../periods/prior-usage"
import type { RatingSource } from "../periods/prior-usage"

export type Wanted = { subject: string; period: CreditedPeriod; windows: Window[] }

/** The period's stretches. Cuts are fixed instants, so the log's cached totals serve one call after another. */
export function windowsOf(period: Window, offers: Offer[]): Window[] {
  return stretchesOf(period, cutsOf(period, offers))
}

/** What each sum rate matches in each window, all in one go. */
export async function measureStretches(
  sql: Sql,
  log: EventLog,
  wanted: Wanted[],
  source: RatingSource,
): Promise<Stretch[][]> {
  const bills = wanted.flatMap(({ subject, period: { terms }, windows }) =>
    windows.map(({ from, to }) =>
      lineSelections({ subject, from, to, terms }, []).filter(
        (line) => line.aggregation === "sum" && line.from < line.to,
      ),
    ),
  )
  const measured = await totalsFrom(sql, log, bills, source)
  let bill = 0
  return wanted.map(({ period, windows }) =>
    windows.map(({ from, to }) => {
      const totals = noUsage(period.terms)
      bills[bill].forEach(({ rate }, line) => (totals[rate!] = measured[bill][line].total))
      bill++
      return { from, to, totals }
    }),
  )
}
