import { calendarWindow, bucketEdges } from "../../../core/calendar"
import { CreditBook } from "../../../core/credits/book"
import type { CreditEntry } from "../../../core/credits/book"
import { stretchesOf, cutsOf } from "../../../core/credits/offers"
import type { Records } from "../../../core/credits/standing"
import type { CreditedPeriod } from "../../../core/credits/stretches"
import { wholeShare } from "../../../core/rating/inputs"
import { periodIdOf } from "../../../core/rating/result"
import { contains, gapsIn } from "../../../core/time"
import type { Context } from "../context"
import type { Sql } from "../database/sql"
import { withPriorUsage } from "../periods/prior-usage"
import type { Plans } from "../plans/plans"
import { credited, creditsOf } from "./books"
import type { BookPeriod, StoredBook } from "./books"
import { measureStretches } from "./measure"

type Live = BookPeriod & CreditedPeriod

/**
 * Under the default terms, time that no period covers yet is billed once the host opens one. Until then each calendar
 * month of it stands for a period, or a prepaid subject could spend without end.
 */
function unopenedPeriods({ defaultTerms: terms }: Plans, stored: StoredBook, now: number): BookPeriod[] {
  const { subject, granted, periods } = stored
  if (!terms?.rates?.length || subject === null) return []
  const since = Math.min(now, granted[0]?.grantedAt ?? now)
  const gaps = gapsIn({ from: since, to: now + 1 }, periods)
  if (gaps.length === 0) return []
  const months = { from: calendarWindow(since, "month").from, to: calendarWindow(now, "month").to }
  return gapsIn(months, periods)
    .flatMap((gap) => stretchesOf(gap, bucketEdges(gap, "month", "UTC").slice(1, -1)))
    .filter(({ from, to }) => from <= now && to > since)
    .map(({ from, to }) => ({
      id: periodIdOf(subject, from),
      from,
      to,
      countsFrom: from,
      scheduledTo: to,
      closedAt: null,
      late: false,
      erased: false,
      assignment: null,
      terms,
      inputs: {
        share: wholeShare(to - from),
        ...(terms.included && { included: { amount: terms.included.amount } }),
      },
      currency: terms.included ? terms.currency : null,
    }))
}

/** Those whose results, if they have any, may not be their last word, and those that the spend limit counts. */
function periodsToRate(plans: Plans, stored: StoredBook, book: CreditBook, now: number): Live[] {
  const running = stored.periods.find((period) => contains(period, now))
  const held = new Set(stored.pending.map(({ periodId }) => periodId))
  let followsChange = false
  return stored.periods.flatMap((row) => {
    // What one closed period draws anew changes the offers to all later ones.
    followsChange ||= !row.erased && row.closedAt !== null && (row.late || held.has(row.id))
    const counts = running !== undefined && !running.erased && row.from >= running.countsFrom
    const period =
      row.from <= now && (counts || followsChange || row.closedAt === null) && credited(plans, row)
    return period && (counts || book.creditsIn(period, period.terms.currency).length > 0) ? [period] : []
  })
}

/** A void takes effect a millisecond after it was entered, and a balance shows it at once. */
function instantOf(granted: CreditEntry[], now: number): number {
  return granted.some(({ voids }) => voids.at(-1)?.at === now + 1) ? now + 1 : now
}

/** Completes each book with its periods' totals, from the log's caches, all in one go. */
export async function readRecords(
  { log }: Context,
  sql: Sql,
  plans: Plans,
  books: StoredBook[],
  clock: number,
): Promise<Records[]> {
  const drafts = books.map((given) => {
    const isRunning = (period: BookPeriod): boolean => contains(period, clock) && !period.erased
    const periods = [...given.periods, ...unopenedPeriods(plans, given, clock)].sort(
      (a, b) => a.from - b.from,
    )
    const running = periods.find(isRunning)
    const now = Math.min(instantOf(given.granted, clock), (running?.to ?? Infinity) - 1)
    const stored = { ...given, periods }
    const book = new CreditBook(creditsOf(stored), stored.draws)
    const terms = running && (running.terms ?? plans.defaultTerms)
    const currency = (terms ?? book.credits.at(-1))?.currency.toLowerCase() ?? null
    return { now, currency, stored, book, periods: periodsToRate(plans, stored, book, now) }
  })

  const soFar = { fromRows: false }
  const links = drafts.flatMap(({ stored, book, now, periods }) =>
    periods.map((period) => ({
      book,
      now,
      period: { ...period, subject: stored.subject!, version: 2 as const },
    })),
  )
  const rated = await withPriorUsage(
    sql,
    log,
    links.map(({ period }) => period),
    soFar,
  )
  const wanted = links.map(({ book, now }, index) => {
    const period = rated[index]
    // Events that are dated ahead count now, so later cuts are left out.
    const past = { from: period.from, to: Math.min(period.to, now + 1) }
    const cuts = cutsOf(past, book.offersTo(past, period.terms.currency))
    return { subject: period.subject, period, windows: stretchesOf(period, cuts) }
  })
  const stretches = await measureStretches(sql, log, wanted, soFar)
  const measured = rated.map((period, index) => ({ ...period, stretches: stretches[index] })).values()

  return drafts.map(({ now, currency, stored, book, periods }) => ({
    now,
    currency,
    credits: book.credits,
    draws: stored.draws,
    periods: periods.map(() => measured.next().value!),
  }))
}
