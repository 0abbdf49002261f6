import type { CreditLow, SpendThresholdReached } from "../../../contracts/credits"
import { isUnavailable } from "../../../core/errors"
import type { Context } from "../context"
import { markReviewed, saveAnnounced, unreviewedWallets } from "../credits/store"
import type { UnreviewedWallet } from "../credits/store"
import { SubjectsBusy } from "../database/busy"
import { isolate } from "../database/isolate"
import type { Sql } from "../database/sql"
import { UsageEvents } from "../notices/events"
import type { Message } from "../notices/outbox"
import { lockAccounts, reviewAccounts } from "./accounts"
import type { OpenPurse, Purses } from "./purses"

const SPEND_THRESHOLDS = [80, 100]
/** A balance is low at this percentage of the newest credit. */
const LOW_PERCENT = 20
const MARKS_KEPT = 20
const AT_ONCE = 100

/** Each notice has a mark, by which it is raised only once. A new credit, limit or window has marks of its own. */
function dueNotices(subject: string, { purse, money }: OpenPurse): (Message & { mark: string })[] {
  const announced = money.wallet?.announced ?? []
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
  for (const [subject, open] of opened) {
    const due = dueNotices(subject, open)
    if (due.length === 0) continue
    const { money } = open
    const announced = money.wallet?.announced ?? []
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

/** Balances are worked out with no lock held, and only a subject that is due a notice is locked. */
async function review(context: Context, purses: Purses, wallets: UnreviewedWallet[]): Promise<boolean> {
  const { reads, appends, writes } = context.database
  const pairs = wallets.flatMap(({ subject }) => (subject === null ? [] : { subject, meter: "" }))
  const seen = await purses.peek(reads, await reviewAccounts(context, reads, pairs))
  const due = pairs.filter(
    ({ subject }) => seen.has(subject) && dueNotices(subject, seen.get(subject)!).length > 0,
  )
  if (due.length > 0) {
    await appends.transaction(async (sql) => {
      const { all } = await lockAccounts(context, sql, due)
      await announceMoney(context, sql, await purses.open(sql, all, true))
    })
  }
  await markReviewed(writes, wallets)
  return due.length > 0
}

/** Raises the notices for what no decision saw, such as recorded usage or a void. Returns whether there may be one. */
export async function reviewWallets(context: Context, purses: Purses): Promise<boolean> {
  const announced: boolean[] = []
  for (let after = 0; ;) {
    const page = await unreviewedWallets(context.database.checks, after, AT_ONCE)
    if (page.length === 0) return announced.includes(true)
    after = page.at(-1)!.id
    // A subject that is being erased, or whose balance cannot be worked out, stays unreviewed and holds up no other.
    const outcomes = await isolate(
      page,
      async (some) => [await review(context, purses, some)],
      (error) => !isUnavailable(error),
      (_, error) => {
        if (!(error instanceof SubjectsBusy)) context.errors.note("Checking a balance", error)
        return false
      },
    )
    announced.push(...outcomes)
  }
}
