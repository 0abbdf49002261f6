import { CreditBook } from "../../../core/credits/book"
import { creditInputsOf, replay } from "../../../core/credits/replay"
import { costsAtCuts } from "../../../core/credits/stretches"
import type { CreditedPeriod } from "../../../core/credits/stretches"
import type { RatedPeriod } from "../../../core/rating/rating"
import type { PeriodResult } from "../../../core/rating/result"
import type { Context } from "../context"
import type { Sql } from "../database/sql"
import { markForAdjustment } from "../periods/new-results"
import { withPriorUsage } from "../periods/prior-usage"
import type { RatingSource } from "../periods/prior-usage"
import type { Plans } from "../plans/plans"
import { credited, creditsOf, readBooks } from "./books"
import type { StoredBook } from "./books"
import { measureStretches, windowsOf } from "./measure"
import { countDraws, insertDraws, walletsOf } from "./store"

type Version2 = RatedPeriod & CreditedPeriod

/** `asked` and, if any of them is open, the open periods before that: their provisional draws come first. */
function chainOf(plans: Plans, stored: StoredBook, book: CreditBook, asked: Version2[]): Version2[] {
  const isAsked = new Set(asked.map(({ id }) => id))
  const open = stored.periods.filter(({ closedAt }) => closedAt === null)
  const lastOpen = open.findLastIndex(({ id }) => isAsked.has(id))
  const earlier = open.slice(0, lastOpen + 1).flatMap((row): Version2[] => {
    const period = isAsked.has(row.id) ? null : credited(plans, row)
    return period ? [{ ...period, subject: asked[0].subject, version: 2 }] : []
  })
  return [...earlier, ...asked]
    .filter((period) => book.creditsIn(period, period.terms.currency).length > 0)
    .sort((left, right) => left.from - right.from)
}

/** Puts the credits on offer, and the cost at each of their cuts, in these periods' inputs. */
export async function withCredits(
  { log, plans, database }: Context,
  sql: Sql,
  periods: RatedPeriod[],
  source: RatingSource,
): Promise<RatedPeriod[]> {
  const bySubject = Map.groupBy(
    periods.filter((period) => period.version === 2),
    ({ subject }) => subject,
  )
  const wallets = [...(await walletsOf(sql, [...bySubject.keys()]))]
  if (wallets.length === 0) return periods
  const stored = await readBooks(
    sql,
    wallets.map(([, id]) => id),
    database.clock.now(),
  )
  const known = await plans.read(sql)

  const links = wallets.flatMap(([subject], index) => {
    const book = new CreditBook(creditsOf(stored[index]), stored[index].draws)
    const chain = chainOf(known, stored[index], book, bySubject.get(subject)!)
    return chain.map((period) => ({ book, period, isLast: period === chain.at(-1) }))
  })
  const chained = (await withPriorUsage(
    sql,
    log,
    links.map(({ period }) => period),
    source,
  )) as Version2[]
  const wanted = links.map(({ book, isLast }, index) => {
    const period = chained[index]
    const windows = windowsOf(period, book.offersTo(period, period.terms.currency))
    // The rating measures the whole period anyway, so its last stretch is needed only for a later period's offers.
    return { subject: period.subject, period, windows: isLast ? windows.slice(0, -1) : windows }
  })
  const stretches = await measureStretches(sql, log, wanted, source)

  const found = new Map(
    links.map(({ book, isLast }, index) => {
      const measured = { ...chained[index], stretches: stretches[index] }
      const credits = creditInputsOf(book, measured)
      if (!isLast) replay(book, measured)
      return [measured.id, credits]
    }),
  )
  return periods.map((period) => {
    const credits = found.get(period.id)
    return period.inputs && credits?.offers.length
      ? { ...period, inputs: { ...period.inputs, credits } }
      : period
  })
}

/** For an audit: keeps the offers that a result states, and measures the cost at their cuts again. */
export async function withCutsMeasured(
  { log }: Context,
  sql: Sql,
  period: RatedPeriod,
  source: RatingSource,
): Promise<RatedPeriod> {
  if (!period.inputs?.credits) return period
  const { offers } = period.inputs.credits
  const windows = windowsOf(period, offers).slice(0, -1)
  const [stretches] = await measureStretches(sql, log, [{ subject: period.subject, period, windows }], source)
  return {
    ...period,
    inputs: { ...period.inputs, credits: { offers, cuts: costsAtCuts(period, stretches) } },
  }
}

/** Two periods of one subject may be rated at once, and must not both take what is left of a credit. */
export async function watchDraws(sql: Sql, subjectIds: number[]): Promise<(sql: Sql) => Promise<boolean[]>> {
  const before = await countDraws(sql, subjectIds)
  return async (later) => (await countDraws(later, subjectIds)).map((count, index) => count !== before[index])
}

/** Enters what new results drew, and tells the billing job of the closed periods whose offers that may change. */
export async function enterDraws(transaction: Sql, results: PeriodResult[]): Promise<void> {
  await insertDraws(transaction, results)
  const reached = results.flatMap(({ subject, periodId, revision, to, inputs, lines }) => {
    const offers = inputs?.credits?.offers ?? []
    // A close may draw less than it did provisionally, which matters if a later period has closed before it.
    if (revision === 0) return offers.length > 0 ? { subject, periodId, after: Date.parse(to) } : []
    if (!lines.some(({ type }) => type === "credit")) return []
    const starts = offers.map(({ effectiveAt }) => Date.parse(effectiveAt))
    return { subject, periodId, after: Math.min(Date.parse(to), ...starts) }
  })
  await markForAdjustment(transaction, reached)
}
