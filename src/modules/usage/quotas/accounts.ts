import type { ThresholdReached } from "../../../contracts/quotas"
import { counterFor, dueThresholds, emptyCounter, pairId, quotaWindow } from "../../../core/quotas/quota"
import type { Account, Counter, Pair } from "../../../core/quotas/quota"
import { QUOTA_WINDOWS } from "../../../core/rating/terms"
import type { Quota, QuotaPer } from "../../../core/rating/terms"
import { contains, iso } from "../../../core/time"
import type { Window } from "../../../core/time"
import type { Context } from "../context"
import type { Sql } from "../database/sql"
import { inboxHasRows } from "../ingest/inbox"
import { UsageEvents } from "../notices/events"
import type { UsageOptions } from "../options"
import type { Plans } from "../plans/plans"
import { openDuePeriods } from "../subscriptions/opening"
import { limitsInForce, periodIsDue, readFacts, runningOf } from "./facts"
import type { Facts, MoneyFacts } from "./facts"

/** An account of a subject that has credits, a prepaid plan or a spend limit has `money`. */
export type MoneyAccount = Account & { money?: MoneyFacts }
export type LockedAccount = MoneyAccount & { subjectId: number }
export type LockedAccounts = { now: number; of(pair: Pair): LockedAccount; all: LockedAccount[] }

/** `missing` are the running windows that have no counter yet. */
function accountOf(
  options: UsageOptions,
  plans: Plans,
  pair: Pair,
  facts: Facts,
): { account: MoneyAccount & Pick<Facts, "subjectId">; missing: (Window & { per: QuotaPer })[] } {
  const { now, period } = facts
  const limits = limitsInForce(options, plans, facts)
  const quotas = limits.quotas.filter(({ meter }) => meter === pair.meter)
  const ofPeriod = period && now < period.quotaTo ? { from: period.quotaFrom, to: period.quotaTo } : null
  const running = runningOf(facts)
  const timeZone = running?.isVersion1 ? undefined : running?.assignment?.timeZone
  const stored = JSON.parse(facts.counters ?? "[]") as Counter[]
  const counters: Counter[] = []
  const missing: (Window & { per: QuotaPer })[] = []
  for (const per of QUOTA_WINDOWS) {
    if (!quotas.some((quota) => quota.per === per)) continue
    const { from, to } = quotaWindow(per, now, ofPeriod, timeZone)
    // A day or a month that has begun runs to its end, so that a change of zone resets nothing.
    const isRunning = (found: Counter): boolean =>
      per === "period" ? found.from === from && found.to === to : contains(found, now)
    const counter = stored.find((found) => found.per === per && isRunning(found))
    if (counter) counters.push(counter)
    else missing.push({ per, from, to })
  }
  return {
    account: {
      subject: pair.subject,
      meter: pair.meter,
      subjectId: facts.subjectId,
      quotas,
      counters,
      reserved: Number(facts.reserved),
      timeZone,
      money: limits.money,
      lacksPlan: !running?.assignment && plans.metersNeedingPlan.has(pair.meter),
    },
    missing,
  }
}

export function distinctPairs(pairs: Pair[]): Pair[] {
  return [...new Map(pairs.map((pair) => [pairId(pair), pair])).values()]
}

/** One round trip and no lock. Null for an account that first needs a period opened or a counter seeded. */
async function peekAccounts(context: Context, sql: Sql, pairs: Pair[]): Promise<(MoneyAccount | null)[]> {
  let found = await readFacts(sql, pairs, false)
  // A look at a subject that has used nothing must not create it. Its first usage may be waiting in the inbox.
  const unseenAreUnused = found.some(({ subjectId }) => subjectId === null) && !(await inboxHasRows(sql))
  if (unseenAreUnused) found = await readFacts(sql, pairs, false)
  const plans = await context.plans.read(sql, found[0].plansRevision)
  return found.map((facts, index) => {
    const { account, missing } = accountOf(context.options, plans, pairs[index], facts)
    if (facts.subjectId === null && unseenAreUnused)
      return { ...account, counters: missing.map(({ per, ...window }) => emptyCounter(per, window)) }
    return periodIsDue(facts) || missing.length > 0 ? null : account
  })
}

/** Locks the subjects, and opens and seeds what they lack: a new window needs no job. */
export async function lockAccounts(
  context: Context,
  transaction: Sql,
  asked: Pair[],
): Promise<LockedAccounts> {
  const pairs = distinctPairs(asked)
  for (;;) {
    const facts = await readFacts(transaction, pairs, true)
    const { now } = facts[0]
    if (facts.some(periodIsDue)) {
      await openDuePeriods(
        context,
        transaction,
        facts.map(({ subjectId }) => subjectId!),
        now,
      )
      continue
    }
    const plans = await context.plans.read(transaction, facts[0].plansRevision)
    const accounts = new Map<string, LockedAccount>()
    const windows: object[] = []
    pairs.forEach((pair, index) => {
      const { account, missing } = accountOf(context.options, plans, pair, facts[index])
      accounts.set(pairId(pair), account as LockedAccount)
      for (const window of missing)
        windows.push({ ...window, subjectId: account.subjectId, meter: pair.meter })
    })
    if (windows.length === 0) {
      const all = [...accounts.values()]
      if (!facts[0].hasCutoffs)
        transaction.lockedSubjects = new Map(all.map((one) => [one.subject, one.subjectId]))
      return { now, of: (pair) => accounts.get(pairId(pair))!, all }
    }
    await transaction.query("select usage_seed_counters($1)", [JSON.stringify(windows)])
  }
}

/** The meters on which `subject` has a quota now, if its due periods are open. */
export async function metersWithQuotas(
  { options, plans }: Context,
  sql: Sql,
  subject: string,
): Promise<string[]> {
  const [facts] = await readFacts(sql, [{ subject, meter: "" }], false)
  return [
    ...new Set(
      limitsInForce(options, await plans.read(sql, facts.plansRevision), facts).quotas.map(
        ({ meter }) => meter,
      ),
    ),
  ]
}

export const COUNTER_ROW =
  "(meter_id, subject_id, to_ms, from_ms, per) = (usage_meter_id($1), $2, $3, $4, $5)"

export function counterRow(account: LockedAccount, quota: Quota): unknown[] {
  const { to, from, per } = counterFor(account, quota)
  return [account.meter, account.subjectId, to, from, per]
}

/** Puts each newly reached threshold in the outbox, and returns whether there was one. */
export async function announceThresholds(
  { outbox }: Context,
  transaction: Sql,
  accounts: LockedAccount[],
): Promise<boolean> {
  const reached: ThresholdReached[] = []
  for (const account of accounts) {
    for (const { quota, counter, threshold, mark } of dueThresholds(account)) {
      if (counter.announced.includes(mark)) continue
      counter.announced.push(mark)
      await transaction.query(`update usage_counter set announced = $6 where ${COUNTER_ROW}`, [
        ...counterRow(account, quota),
        counter.announced,
      ])
      const { subject, meter } = account
      const window = { per: quota.per, from: iso(counter.from), resetsAt: iso(counter.to) }
      reached.push({
        subject,
        meter,
        ...window,
        threshold,
        limit: quota.limit + counter.granted,
        used: counter.used,
      })
    }
  }
  await outbox.add(
    transaction,
    reached.map((data) => ({ name: UsageEvents.THRESHOLD_REACHED, data })),
  )
  return reached.length > 0
}

/** The accounts as they stand, taking locks only for those that need a write. */
export async function reviewAccounts(context: Context, sql: Sql, asked: Pair[]): Promise<MoneyAccount[]> {
  const pairs = distinctPairs(asked)
  if (pairs.length === 0) return []
  const peeked = await peekAccounts(context, sql, pairs)
  const accounts = new Map(pairs.map((pair, index) => [pairId(pair), peeked[index]]))
  const toLock = pairs.filter((_, index) => !peeked[index] || dueThresholds(peeked[index]).length > 0)
  if (toLock.length > 0) {
    const announced = await sql.transaction(async (transaction) => {
      const { all } = await lockAccounts(context, transaction, toLock)
      for (const account of all) accounts.set(pairId(account), account)
      return announceThresholds(context, transaction, all)
    })
    if (announced) void context.outbox.deliver()
  }
  return asked.map((pair) => accounts.get(pairId(pair))!)
}
