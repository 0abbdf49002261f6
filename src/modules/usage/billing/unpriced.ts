import { hashParts } from "../../../core/events/key"
import type { UsageLine } from "../../../core/rating/rating"
import { usageLines } from "../../../core/rating/result"
import type { PeriodResult } from "../../../core/rating/result"
import type { Context } from "../context"
import type { Sql } from "../database/sql"
import { reportProblems } from "../notices/problems"
import type { NewProblem } from "../notices/problems"

/** A meter that had no rate at all when the period began was free on purpose. */
function isOverlooked({ terms }: PeriodResult, { meter, rate, eventCount }: UsageLine): boolean {
  return (
    rate === null && eventCount > 0 && (terms.rates ?? []).some((one) => one.meter === meter && !one.from)
  )
}

function unpricedProblem(
  { periodId, subject }: PeriodResult,
  meter: string,
  eventCount: number,
  cause: string,
): NewProblem {
  const reason = `${eventCount} event(s) on "${meter}" in period ${periodId} were not charged: ${cause}`
  const fingerprint = hashParts(["unpriced", periodId, meter, cause])
  return { kind: "unpriced", meter, subject, reason, event: { periodId, eventCount }, fingerprint }
}

/** Lists the usage that these results left out although their terms price its meter. */
export async function reportUnpriced({ warn }: Context, sql: Sql, results: PeriodResult[]): Promise<void> {
  const problems = results.flatMap((result) => {
    const overlooked = usageLines(result.lines).filter((line) => isOverlooked(result, line))
    return [...Map.groupBy(overlooked, ({ meter }) => meter)].map(([meter, lines]) => {
      const eventCount = lines.reduce((count, line) => count + line.eventCount, 0)
      return unpricedProblem(result, meter, eventCount, "no rate matches them. Add one to the plan.")
    })
  })
  await reportProblems(sql, problems)
  if (problems.length > 0) warn(`${problems.length} bill(s) have usage with no price. ${problems[0].reason}`)
}
