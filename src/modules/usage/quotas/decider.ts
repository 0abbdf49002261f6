import { isUnavailable } from "../../../core/errors"
import { decisionOf } from "../../../core/quotas/quota"
import type { Account } from "../../../core/quotas/quota"
import type { Context } from "../context"
import { aroundBusy } from "../database/busy"
import { isolate } from "../database/isolate"
import type { Sql, Transactions } from "../database/sql"
import type { EventQueue } from "../ingest/flusher"
import { erasedKeys } from "../log/erased-keys"
import { announceThresholds, lockAccounts } from "./accounts"
import { decide, noteTaken } from "./claims"
import type { Answer, Claim, Hold, Outcome, Taken } from "./claims"
import type { LastSeen } from "./last-seen"
import { findHolds, insertHolds } from "./store"

/** Marks a reservation that the database may not have, so that settling it still records. */
export const OFFLINE_SUFFIX = "_offline"

/** Tries the database, a second time if it seems to be there, and gives null when it is not. */
export async function ifReachable<Result>(
  context: Context,
  work: () => Promise<Result>,
): Promise<Result | null> {
  for (let attempt = 0; attempt < 2 && !context.database.down; attempt++) {
    try {
      return await work()
    } catch (error) {
      if (!isUnavailable(error)) throw error
      context.errors.note("A quota decision", error)
    }
  }
  return null
}

/** Decides a batch of claims in one transaction, or from memory when the database is unreachable. */
export class Decider {
  constructor(
    private readonly context: Context,
    private readonly queue: EventQueue,
    private readonly lastSeen: LastSeen,
  ) {}

  decide(connection: Transactions, claims: Claim[]): Promise<(Answer | Error)[]> {
    return isolate<Claim, Answer | Error>(
      claims,
      (some) =>
        aroundBusy(
          some,
          (claim) => [claim],
          (free) => this.decideTogether(connection, free),
        ),
      () => true,
      (_, error) => error as Error,
    )
  }

  private async decideTogether(connection: Transactions, claims: Claim[]): Promise<Answer[]> {
    const decided = await ifReachable(this.context, () => this.underLock(connection, claims))
    return decided ?? claims.map((claim) => this.offline(claim))
  }

  private async underLock(connection: Transactions, claims: Claim[]): Promise<Answer[]> {
    const { writer, outbox } = this.context
    let committing: { outcomes: Outcome[]; accounts: Account[]; announced: boolean } | undefined
    let inDoubt = false
    try {
      await connection.transaction(async (sql) => {
        const accounts = await lockAccounts(this.context, sql, claims)
        const taken = await this.takenBefore(sql, claims)
        const outcomes = claims.map((claim) => {
          const outcome = decide(claim, accounts.of(claim), taken, accounts.now)
          noteTaken(taken, claim, outcome)
          return outcome
        })
        await writer.append(
          sql,
          outcomes.map(({ event }) => event).filter((event) => event !== undefined),
        )
        await insertHolds(
          sql,
          outcomes
            .filter(({ hold }) => hold)
            .map(({ hold }) => ({ ...hold!, subjectId: accounts.of(hold!).subjectId })),
        )
        committing = {
          outcomes,
          accounts: accounts.all,
          announced: await announceThresholds(this.context, sql, accounts.all),
        }
      })
    } catch (error) {
      // Only an unanswered commit may have taken effect. Its decisions stand, or a refused call could be billed.
      if (!committing || !isUnavailable(error)) throw error
      inDoubt = true
    }

    const { outcomes, accounts, announced } = committing!
    if (announced) void outbox.deliver()
    for (const account of accounts) this.lastSeen.remember(account)
    return outcomes.map(({ answer, event, hold }, index) => {
      if (event && inDoubt) this.queue.tryQueue([event], true)
      if (hold && inDoubt) answer.reservationId = hold.id += OFFLINE_SUFFIX
      this.lastSeen.rememberOutcome(claims[index], outcomes[index])
      return inDoubt ? { ...answer, degraded: true } : answer
    })
  }

  private async takenBefore(sql: Sql, claims: Claim[]): Promise<Taken> {
    const keyed = claims.filter(({ key }) => key !== null)
    const consuming = keyed.filter((claim) => "event" in claim).map(({ event }) => event)
    const events = await this.context.log.findOnMeters(sql, consuming)
    const reserving = new Map(keyed.filter((claim) => !("event" in claim)).map((claim) => [claim.key, claim]))
    const holds = (await findHolds(sql, [...reserving.keys()] as string[])).map((hold): [string, Hold] => {
      const { subject, meter } = reserving.get(hold.key)!
      return [hold.key!, { ...hold, subject, meter }]
    })
    const erased = await erasedKeys(sql, consuming)
    return { events, holds: new Map(holds), erased }
  }

  private offline(claim: Claim): Answer {
    const now = this.context.database.clock.now()
    const seen = this.lastSeen.account(claim, now)
    const refuse = (): Answer => ({
      ...decisionOf(seen, { reason: "unavailable", exceeded: false, duplicate: false }, claim.quantity),
      degraded: true,
    })
    if (this.lastSeen.denies(claim)) return refuse()

    // On a copy, since what cannot be journalled is refused and must leave no trace.
    const account = { ...seen, counters: seen.counters.map((counter) => ({ ...counter })) }
    const marked = "id" in claim ? { ...claim, id: claim.id + OFFLINE_SUFFIX } : claim
    const outcome = decide(marked, account, this.lastSeen.taken, now)
    // A reservation is a promise to take its events later, even into a full buffer.
    if (outcome.hold && !this.queue.flushers[0].buffer.hasRoomFor(1)) return refuse()
    if (outcome.event && !this.queue.tryQueue([outcome.event])) return refuse()
    this.lastSeen.rememberOutcome(claim, outcome)
    this.lastSeen.remember(account)
    return { ...outcome.answer, degraded: true }
  }
}
