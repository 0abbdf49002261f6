import type { CreditMovements } from "../../../contracts/finance"
import { CreditBook } from "../../../core/credits/book"
import type { CreditParts } from "../../../core/credits/book"
import type { Window } from "../../../core/time"
import type { Sql } from "../database/sql"
import { creditsOf, readBooks } from "./books"
import type { StoredBook } from "./books"

const SUBJECTS_AT_ONCE = 500

/** The subject's credits as they stood at `instant`, with what the results of the periods begun by then have drawn. */
function partsAt(stored: StoredBook, instant: number): (CreditParts & { currency: string })[] {
  const draws = stored.draws.filter(({ periodFrom }) => periodFrom <= instant)
  const book = new CreditBook(
    creditsOf(stored).filter(({ grantedAt }) => grantedAt <= instant),
    draws,
  )
  return book.credits.map((credit) => ({ currency: credit.currency, ...book.partsOf(credit, instant) }))
}

/** By currency, what became of all credits within `window`: how they stood at its end, less how they stood before. */
export async function creditMovements(sql: Sql, window: Window, now: number): Promise<CreditMovements[]> {
  const sums = new Map<string, CreditMovements>()
  const add = (stored: StoredBook, instant: number, sign: 1 | -1): void => {
    for (const { currency, amount, drawn, expired, voided, remaining } of partsAt(
      stored,
      Math.min(instant, now),
    )) {
      const sum = sums.getOrInsert(currency, {
        currency,
        granted: 0,
        drawn: 0,
        expired: 0,
        voided: 0,
        outstanding: 0,
      })
      sum.granted += sign * amount
      sum.drawn += sign * drawn
      sum.expired += sign * expired
      sum.voided += sign * voided
      if (sign > 0) sum.outstanding += remaining
    }
  }
  for (let after = 0; ;) {
    const wallets = await sql.query<{ id: number }>(
      "select subject_id as id from usage_wallet where subject_id > $1 order by 1 limit $2",
      [after, SUBJECTS_AT_ONCE],
    )
    if (wallets.length === 0) break
    for (const stored of await readBooks(
      sql,
      wallets.map(({ id }) => id),
      now,
    )) {
      add(stored, window.to - 1, 1)
      add(stored, window.from - 1, -1)
    }
    after = wallets.at(-1)!.id
  }
  return [...sums.keys()].sort().map((currency) => sums.get(currency)!)
}
