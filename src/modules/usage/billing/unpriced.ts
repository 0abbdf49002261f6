import { hashParts } from "../../../core/events/key"
import { lineSelections } from "../../../core/rating/rating"
import type { RatedPeriod, UsageLine } from "../../../core/rating/rating"
import { usageLines } from "../../../core/rating/result"
import { aggregationOf } from "../../../core/rating/terms"
import type { Context } from "../context"
import type { Sql } from "../database/sql"
import { reportProblems } from "../notices/problems"
import type { NewProblem } from "../notices/problems"
import type { PeriodRating } from "./rate-periods"

/** A meter that had no rate at all when the period began was free on purpose. */
function isOverlooked({ terms }: RatedPeriod, { meter, rate, eventCount }: UsageLine): boolean {
  return (
    rate === null && eventCount > 0 && (terms.rates ?? []).some((one) => one.meter === meter && !one.from)
  )
}

function unpricedProblem(
  { id: periodId, subject }: RatedPeriod,
  meter: string,
  eventCount: number,
  cause: string,
): NewProblem {
  const reason = `${eventCount} event(s) on "${meter}" in period ${periodId} were not charged: ${cause}`
  const fingerprint = hashParts(["unpriced", periodId, meter, cause])
  return { kind: "unpriced", meter, subject, reason, event: { periodId, eventCount }, fingerprint }
}

/** Events can lack a `unique` meter's property if the meter was declared otherwise when they came. */
async function lackingProperty(
  { log }: Context,
  sql: Sql,
  { period, lines }: PeriodRating,
): Promise<NewProblem[]> {
  const problems: NewProblem[] = []
  for (const { meter, rate, eventCount, quantity } of usageLines(lines)) {
    const { property } = aggregationOf(period.terms, meter)
    if (property === undefined || rate === null || quantity === eventCount) continue
    const selection = lineSelections(period, [])[rate]
    const cells = await log.breakdown(sql, {
      ...selection,
      edges: [selection.from, selection.to],
      bySubject: false,
      byProperties: [property],
      onlyLacking: true,
      limit: 2 ** 31 - 1,
    })
    const lacking = cells.find(({ values }) => values[0] === null)
    if (lacking)
      problems.push(
        unpricedProblem(
          period,
          meter,
          lacking.eventCount,
          `they lack "${property}", whose values it counts.`,
        ),
      )
  }
  return problems
}

function withoutRate({ period, lines }: PeriodRating): NewProblem[] {
  const overlooked = usageLines(lines).filter((line) => isOverlooked(period, line))
  return [...Map.groupBy(overlooked, ({ meter }) => meter)].map(([meter, own]) => {
    const eventCount = own.reduce((count, line) => count + line.eventCount, 0)
    return unpricedProblem(period, meter, eventCount, "no rate matches them. Add one to the plan.")
  })
}

/** Lists the usage that these bills leave out although their terms price its meter. A repeat lists nothing new. */
export async function reportUnpriced(context: Context, sql: Sql, ratings: PeriodRating[]): Promise<void> {
  const problems = ratings.flatMap(withoutRate)
  for (const rating of ratings)
    if (rating.period.terms.meters) problems.push(...(await lackingProperty(context, sql, rating)))
  await reportProblems(sql, problems)
  if (problems.length > 0)
    context.warn(`${problems.length} bill(s) have usage with no price. ${problems[0].reason}`)
}
