import { Purse } from "../../../core/credits/purse"
import { byPeriod, standingOf } from "../../../core/credits/standing"
import type { Budget } from "../../../core/credits/standing"
import { contains } from "../../../core/time"
import type { Context } from "../context"
import { readBooks } from "../credits/books"
import type { StoredBook } from "../credits/books"
import { readRecords } from "../credits/records"
import { stampWallets } from "../credits/store"
import type { Sql } from "../database/sql"
import type { MoneyAccount } from "./accounts"
import type { MoneyFacts } from "./facts"
import type { LastSeen } from "./last-seen"

/** `isCurrent` says that this process's copy was still good, and `canKeep` that a wallet's stamp can vouch for it. */
export type OpenPurse = { purse: Purse; money: MoneyFacts; isCurrent: boolean; canKeep: boolean }

/** What a budget follows from, apart from time. Holds that outlast their period are part of it. */
function versionOf(money: MoneyFacts, stamp: string, { period }: Budget): string {
  const { earlier } = byPeriod(money.pending, period.id)
  return `${stamp} ${money.plansRevision} ${earlier.length > 0 ? JSON.stringify(earlier) : ""}`
}

function purseOf(budget: Budget, money: MoneyFacts): Purse {
  const { own } = byPeriod(money.pending, budget.period.id)
  return new Purse(budget, money.spendLimit, own, money.now)
}

const NO_BOOK = { subjectId: 0, stamp: null, pending: [], granted: [], draws: [], periods: [] }

/**
 * Gives decisions their subjects' money. A budget is worked out from credits, results and the log's totals, and is
 * then kept in memory until the subject's wallet shows that some other transaction has changed one of those.
 */
export class Purses {
  constructor(
    private readonly context: Context,
    private readonly lastSeen: LastSeen,
  ) {}

  /** By subject. With `locked`, a subject that lacks a wallet is given one. */
  async open(sql: Sql, accounts: MoneyAccount[], locked: boolean): Promise<Map<string, OpenPurse>> {
    const opened = new Map<string, OpenPurse>()
    const stale = new Map<string, MoneyFacts>()
    for (const { subject, money } of accounts) {
      if (!money || opened.has(subject)) continue
      const seen = this.lastSeen.purse(subject)
      const budget = seen?.purse.budget
      const isCurrent =
        budget &&
        money.wallet &&
        contains(budget.valid, money.now) &&
        seen.version === versionOf(money, money.wallet.stamp, budget)
      if (isCurrent) opened.set(subject, { purse: purseOf(budget, money), money, isCurrent, canKeep: true })
      else stale.set(subject, money)
    }
    if (stale.size === 0) return opened

    if (locked)
      await stampWallets(
        sql,
        [...stale.values()].flatMap(({ wallet, subjectId }) => (wallet ? [] : subjectId!)),
      )
    for (const [subject, purse] of await this.load(sql, stale)) opened.set(subject, purse)
    return opened
  }

  /**
   * Call it once the transaction has committed. `changed` are the subjects whose wallets it stamped, by appending
   * just the events that their purses have taken. Null means that this is not known.
   */
  keep(opened: Map<string, OpenPurse>, changed: Set<string> | null): void {
    for (const [subject, { purse, money, canKeep }] of opened) {
      const stamp = changed?.has(subject) ? money.wallet?.transaction : money.wallet?.stamp
      const version = changed && canKeep && stamp ? versionOf(money, stamp, purse.budget) : null
      const onFailure = money.onFailure ?? (purse.budget.period.terms.prepaid ? "deny" : "allow")
      this.lastSeen.rememberPurse({ subject, purse, version, onFailure })
    }
  }

  /** For a look without the lock, which must not replace what a decision has kept since. */
  async peek(sql: Sql, accounts: MoneyAccount[]): Promise<Map<string, OpenPurse>> {
    const opened = await this.open(sql, accounts, false)
    this.keep(new Map([...opened].filter(([, { isCurrent }]) => !isCurrent)), new Set())
    return opened
  }

  private async load(sql: Sql, wanted: Map<string, MoneyFacts>): Promise<[string, OpenPurse][]> {
    const { log, plans: catalogue } = this.context
    const all = [...wanted.values()]
    const plans = await catalogue.read(sql, all[0].plansRevision)
    const now = Math.max(...all.map((money) => money.now))
    const stored = await readBooks(
      sql,
      all.flatMap(({ subjectId }) => subjectId ?? []),
      now,
    )
    const byId = new Map<number | null, StoredBook>(stored.map((book) => [book.subjectId, book]))
    const external = log.sinkIds.length > 1 ? await log.externalMeters(sql) : new Set<string>()

    const found = [...wanted].flatMap(([subject, money]) => {
      const book = { ...(byId.get(money.subjectId) ?? NO_BOOK), subject }
      const terms = [
        plans.defaultTerms,
        ...book.periods.map((period) => period.terms && plans.termsOfPeriod(period)),
      ]
      // Another sink's appends stamp no wallet, and no decision waits for that sink just to report a balance.
      const isElsewhere =
        external.size > 0 && terms.some((one) => one?.rates?.some(({ meter }) => external.has(meter)))
      const isGuarded = money.spendLimit !== null || terms.some((one) => one?.prepaid)
      return isElsewhere && !isGuarded ? [] : { subject, money, book, canKeep: !isElsewhere }
    })
    const records = await readRecords(
      this.context,
      sql,
      plans,
      found.map(({ book }) => book),
      now,
    )

    return found.flatMap(({ subject, money: given, book, canKeep }, index): [string, OpenPurse][] => {
      // The facts have pending usage only where there is a wallet already.
      const money = given.wallet ? given : { ...given, pending: book.pending }
      const running = records[index].periods.find((period) => contains(period, records[index].now))
      const { earlier } = byPeriod(money.pending, running?.id)
      const { budget } = standingOf(records[index], earlier)
      if (!budget) return []
      return [[subject, { purse: purseOf(budget, money), money, isCurrent: false, canKeep }]]
    })
  }
}
