import type { CreditEntry, Draw } from "../../../core/credits/book"
import { includedCredits } from "../../../core/credits/included"
import type { IncludingPeriod } from "../../../core/credits/included"
import type { Pending } from "../../../core/credits/standing"
import type { CreditedPeriod } from "../../../core/credits/stretches"
import type { Window } from "../../../core/time"
import type { Sql } from "../database/sql"
import type { PeriodRow } from "../periods/store"
import type { Plans } from "../plans/plans"

/** `terms` and `assignment` are null in a period that is settled, and `currency` in one that includes no credit. */
export type BookPeriod = Window &
  Pick<PeriodRow, "id" | "closedAt" | "late" | "erased" | "inputs" | "assignment" | "terms"> & {
    countsFrom: number
    scheduledTo: number
    currency: string | null
  }

/** What `usage_credit_book` gives. An erased subject has no name. */
export type StoredBook = {
  subjectId: number
  subject: string | null
  /** Of its wallet, if it has one. */
  stamp: string | null
  pending: Pending[]
  granted: CreditEntry[]
  draws: Draw[]
  periods: BookPeriod[]
}

export async function readBooks(sql: Sql, subjectIds: number[], now: number): Promise<StoredBook[]> {
  const rows = await sql.query<{ book: StoredBook }>(
    "select usage_credit_book(id, $2) as book from unnest($1::integer[]) as id",
    [subjectIds, now],
  )
  return rows.map(({ book }) => book)
}

/** Granted and included credits together, the oldest first. */
export function creditsOf({ granted, periods }: Pick<StoredBook, "granted" | "periods">): CreditEntry[] {
  const including = periods.filter(
    (period): period is BookPeriod & IncludingPeriod => period.currency !== null,
  )
  return [...includedCredits(including), ...granted].sort((left, right) => left.grantedAt - right.grantedAt)
}

/** The period with its terms as they stand, or null if it cannot draw credits. */
export function credited(plans: Plans, period: BookPeriod): (BookPeriod & CreditedPeriod) | null {
  const { inputs, erased } = period
  const terms = plans.termsOfPeriod(period) ?? plans.defaultTerms
  return inputs && terms && !erased ? { ...period, terms, inputs } : null
}
