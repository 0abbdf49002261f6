import type { Balance, Credit } from "../../../contracts/credits"
import type { CreditBook, CreditEntry, CreditParts } from "../../../core/credits/book"
import { byPeriod, standingOf } from "../../../core/credits/standing"
import type { Records } from "../../../core/credits/standing"
import { iso, isoOrNull } from "../../../core/time"
import type { Context } from "../context"
import type { Sql } from "../database/sql"
import { readBooks } from "./books"
import type { RecentRecords } from "./recent-records"
import { readRecords } from "./records"

function statusOf(credit: CreditEntry, parts: CreditParts, { now, currency }: Records): Credit["status"] {
  if (parts.expired > 0) return "expired"
  if (parts.remaining === 0) return parts.voided > 0 ? "voided" : "used"
  if (credit.currency !== currency) return "other_currency"
  return credit.effectiveAt > now ? "scheduled" : "active"
}

function describe(book: CreditBook, credit: CreditEntry, records: Records): Credit {
  const { id, source, currency, paid, grantedAt, effectiveAt, expiresAt } = credit
  const parts = book.partsOf(credit, records.now)
  return {
    id,
    source,
    status: statusOf(credit, parts, records),
    currency,
    paid,
    ...parts,
    grantedAt: iso(grantedAt),
    effectiveAt: iso(effectiveAt),
    expiresAt: isoOrNull(expiresAt),
  }
}

/** The balance of a subject whose due periods are open. */
export async function readBalance(
  context: Context,
  sql: Sql,
  subjectId: number,
  now: number,
  recent?: RecentRecords,
): Promise<Balance> {
  const [stored] = await readBooks(sql, [subjectId], now)
  const plans = await context.plans.read(sql)
  const records = recent
    ? await recent.read(sql, plans, stored, now)
    : (await readRecords(context, sql, plans, [stored], now))[0]
  const logged = standingOf(records, [])

  const { own, earlier } = byPeriod(stored.pending, logged.budget?.period.id)
  const { available: beforeOwn, budget } = earlier.length > 0 ? standingOf(records, earlier) : logged
  const held = budget ? budget.used.with(own, now).cost.whole - budget.used.cost.whole : 0
  const available = budget?.period.terms.prepaid ? beforeOwn - held : Math.max(0, beforeOwn - held)
  return {
    currency: records.currency,
    available,
    reserved: logged.available - available,
    credits: records.credits.map((credit) => describe(logged.book, credit, records)),
  }
}
