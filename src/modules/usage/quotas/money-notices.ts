import type { CreditLow, SpendThresholdReached } from "../../../contracts/credits"
import type { Purse } from "../../../core/credits/purse"
import { isUnavailable } from "../../../core/errors"
import type { Context } from "../context"
import { markReviewed, saveAnnounced, unreviewedWallets } from "../credits/store"
import { aroundBusy } from "../database/busy"
import { isolate } from "../database/isolate"
import type { Sql } from "../database/sql"
import { UsageEvents } from "../notices/events"
import type { Message } from "../notices/outbox"
import { lockAccounts } from "./accounts"
import type { OpenPurse, Purses } from "./purses"

const SPEND_THRESHOLDS = [80, 100]
/** A balance is low at this percentage of the newest credit. */
const LOW_PERCENT = 20
const MARKS_KEPT = 20
const AT_ONCE = 100

/** Each notice has a mark, by which it is raised only once. A new credit, limit or window has marks of its own. */
function dueNotices(subject: string, purse: Purse, announced: string[]): (Message & { mark: string })[] {
  const { period, used, ceiling, newestCredit } = purse.budget
  const { currency, prepaid } = period.terms
  const due: (Message & { mark: string })[] = []

  const left = ceiling - used.cost.whole
  if (
    newestCredit &&
    left * 100 <= newestCredit.amount * LOW_PERCENT &&
    !announced.includes(newestCredit.id)
  ) {
    const data: CreditLow = {
      subject,
      currency,
      available: prepaid ? left : Math.max(0, left),
      creditId: newestCredit.id,
    }
    due.push({ name: UsageEvents.CREDIT_LOW, data, mark: newestCredit.id })
  }

  if (purse.spendLimit === null) return due
  const { limit, spent, from, resetsAt } = purse.funds().spendLimit!
  for (const threshold of SPEND_THRESHOLDS) {
    const mark = `${threshold}/${limit}/${from}`
    if (spent <= 0 || spent * 100 < threshold * limit || announced.includes(mark)) continue
    const data: SpendThresholdReached = { subject, currency, threshold, limit, spent, from, resetsAt }
    due.push({ name: UsageEvents.SPEND_THRESHOLD_REACHED, data, mark })
  }
  return due
}

/** Puts the notices that these locked subjects are due in the outbox, and returns whether there was one. */
export async function announceMoney(
  { outbox }: Context,
  transaction: Sql,
  opened: Map<string, OpenPurse>,
): Promise<boolean> {
  const messages: Message[] = []
  const wallets: { subjectId: number; marks: string[] }[] = []
  for (const [subject, { purse, money }] of opened) {
    const announced = money.wallet?.announced ?? []
    const due = dueNotices(subject, purse, announced)
    if (due.length === 0) continue
    messages.push(...due.map(({ name, data }) => ({ name, data })))
    wallets.push({
      subjectId: money.subjectId!,
      marks: [...announced, ...due.map(({ mark }) => mark)].slice(-MARKS_KEPT),
    })
  }
  if (messages.length === 0) return false
  await saveAnnounced(transaction, wallets)
  await outbox.add(transaction, messages)
  return true
}

async function review(
  context: Context,
  purses: Purses,
  wallets: { id: number; subject: string }[],
): Promise<null[]> {
  const opened = await context.database.appends.transaction(async (sql) => {
    const { all } = await lockAccounts(
      context,
      sql,
      wallets.map(({ subject }) => ({ subject, meter: "" })),
    )
    const opened = await purses.open(sql, all, true)
    await announceMoney(context, sql, opened)
    await markReviewed(
      sql,
      wallets.map(({ id }) => id),
    )
    return opened
  })
  purses.keep(opened, new Set())
  return wallets.map(() => null)
}

/** Raises the notices for what no decision saw: recorded and settled usage, voids, new limits and new periods. */
export async function reviewWallets(context: Context, purses: Purses): Promise<boolean> {
  const { checks } = context.database
  let page = await unreviewedWallets(checks, 0, AT_ONCE)
  const foundAny = page.length > 0
  for (; page.length > 0; page = await unreviewedWallets(checks, page.at(-1)!.id, AT_ONCE)) {
    const erased = page.filter(({ subject }) => subject === null)
    if (erased.length > 0)
      await markReviewed(
        context.database.writes,
        erased.map(({ id }) => id),
      )
    const named = page.filter((wallet): wallet is { id: number; subject: string } => wallet.subject !== null)
    if (named.length === 0) continue
    // A subject that is busy, or whose balance cannot be worked out, stays unreviewed and holds up no other.
    await isolate<(typeof named)[number], unknown>(
      named,
      (some) =>
        aroundBusy(
          some,
          (wallet) => [wallet],
          (free) => review(context, purses, free),
        ),
      (error) => !isUnavailable(error),
      (_, error) => context.errors.note("Checking a balance", error),
    )
  }
  return foundAny
}
