import { aggregationOf } from "../../../core/rating/terms"
import { ALL_TIME, contains } from "../../../core/time"
import type { Window } from "../../../core/time"
import type { Sql } from "../database/sql"
import { meterOptions } from "../options"
import type { UsageOptions } from "../options"
import { periodsOverlapping } from "../periods/search"
import type { PeriodSpan } from "../periods/search"
import { subscriptionsOf } from "./schedule"

/**
 * For each subject, in order, the parts of `window` that its periods cover, and last the part that its subscription
 * is still to open periods over.
 */
export async function coverageOf(sql: Sql, subjects: string[], window: Window): Promise<PeriodSpan[][]> {
  // In this order, a period that opens between the two reads is not missed.
  const scheduled = new Map((await subscriptionsOf(sql, subjects)).map((next) => [next.subject, next]))
  return (await periodsOverlapping(sql, subjects, window)).map((spans, index) => {
    const next = scheduled.get(subjects[index])
    if (next) {
      const from = Math.max(next.nextAt, spans.at(-1)?.to ?? 0)
      spans.push({
        from,
        to: next.carried.cancelled ? Date.parse(next.carried.year!.advance.endsAt) : ALL_TIME.to,
        assignment: next.assignment,
        terms: next.terms,
        erased: false,
      })
    }
    return spans
      .map((span) => ({ ...span, from: Math.max(span.from, window.from), to: Math.min(span.to, window.to) }))
      .filter(({ from, to }) => from < to)
  })
}

/** Whether the meter is a sum both in the options and in the frozen terms of the periods that cover `instant`. */
export function isSumAt(
  options: UsageOptions,
  covered: PeriodSpan[],
  meter: string,
  instant: number,
): boolean {
  const frozen = covered.flatMap((span) =>
    span.terms && contains(span, instant) && span.to < ALL_TIME.to ? aggregationOf(span.terms, meter) : [],
  )
  return [meterOptions(options, meter), ...frozen].every(({ aggregation }) => aggregation === "sum")
}
