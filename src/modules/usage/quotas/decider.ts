import { isUnavailable } from "../../../core/errors"
import type { Account } from "../../../core/quotas/quota"
import type { Context } from "../context"
import { aroundBusy } from "../database/busy"
import { isolate } from "../database/isolate"
import type { Sql, Transactions } from "../database/sql"
import type { EventQueue } from "../ingest/flusher"
import { erasedKeys } from "../log/erased-keys"
import { announceThresholds, lockAccounts } from "./accounts"
import { answerOf, asksOf, decide, noteTaken } from "./claims"
import type { Answer, Claim, Hold, Outcome, Taken } from "./claims"
import type { LastSeen } from "./last-seen"
import { announceMoney } from "./money-notices"
import type { OpenPurse, Purses } from "./purses"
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

type Decided = {
  outcomes: Outcome[]
  accounts: Account[]
  purses: Map<string, OpenPurse>
  /** The subjects that have new events, or null if the log did not take every one. */
  appendedFor: Set<string> | null
  announced: boolean
}

/** Decides a batch of claims in one transaction, or from memory when the database is unreachable. */
export class Decider {
  constructor(
    private readonly context: Context,
    private readonly queue: EventQueue,
    private readonly lastSeen: LastSeen,
    private readonly purses: Purses,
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
    let committing: Decided | undefined
    let inDoubt = false
    try {
      await connection.transaction(async (sql) => void (committing = await this.decideAndStore(sql, claims)))
    } catch (error) {
      // Only an unanswered commit may have taken effect. Its decisions stand, or a refused call could be billed.
      if (!committing || !isUnavailable(error)) throw error
      inDoubt = true
    }

    const { outcomes, accounts, purses, appendedFor, announced } = committing!
    if (announced) void this.context.outbox.deliver()
    for (const account of accounts) this.lastSeen.remember(account)
    this.purses.keep(purses, inDoubt ? null : appendedFor)
    return outcomes.map(({ answer, events, hold }, index) => {
      if (events && inDoubt) this.queue.tryQueue(events, true)
      if (hold && inDoubt) answer.reservationId = hold.id += OFFLINE_SUFFIX
      this.lastSeen.rememberOutcome(claims[index], outcomes[index])
      return inDoubt ? { ...answer, degraded: true } : answer
    })
  }

  private async decideAndStore(sql: Sql, claims: Claim[]): Promise<Decided> {
    const { context } = this
    const { now, of, all } = await lockAccounts(
      context,
      sql,
      claims.flatMap(({ uses }) => uses),
    )
    const purses = await this.purses.open(sql, all, true)
    const taken = await this.takenBefore(sql, claims)
    const outcomes = claims.map((claim) => {
      const outcome = decide(
        claim,
        { asks: asksOf(claim, of), purse: purses.get(claim.subject)?.purse, now },
        taken,
      )
      noteTaken(taken, claim, outcome)
      return outcome
    })

    const events = outcomes.flatMap((outcome) => outcome.events ?? [])
    const statuses = await context.writer.append(sql, events)
    await insertHolds(
      sql,
      outcomes.flatMap(({ hold }) => (hold ? { ...hold, subjectId: of(hold.uses[0]).subjectId } : [])),
      now,
    )
    const announced = [await announceThresholds(context, sql, all), await announceMoney(context, sql, purses)]
    const isKnown = purses.size > 0 && statuses.every((status) => status === "written")
    const appendedFor = isKnown ? new Set(events.map(({ subject }) => subject)) : null
    return { outcomes, accounts: all, purses, appendedFor, announced: announced.includes(true) }
  }

  private async takenBefore(sql: Sql, claims: Claim[]): Promise<Taken> {
    const keyed = claims.filter(({ key }) => key !== null)
    const consuming = keyed.flatMap((claim) => ("events" in claim ? claim.events : []))
    const events = await this.context.log.findOnMeters(sql, consuming)
    const reserving = new Map(keyed.filter((claim) => "id" in claim).map((claim) => [claim.key, claim]))
    const holds = (await findHolds(sql, [...reserving.keys()] as string[])).map((hold): [string, Hold] => {
      const { subject } = reserving.get(hold.key)!
      return [hold.key!, { ...hold, subject, uses: hold.uses.map((use) => ({ ...use, subject })) }]
    })
    const erased = await erasedKeys(sql, consuming)
    return { events, holds: new Map(holds), erased }
  }

  private offline(claim: Claim): Answer {
    const { lastSeen, queue } = this
    const now = this.context.database.clock.now()
    const seen = asksOf(claim, (pair) => lastSeen.account(pair, now))
    const refuse = (): Answer => ({
      ...answerOf(
        { asks: seen, purse: undefined, now },
        { reason: "unavailable", exceeded: false, duplicate: false },
      ),
      degraded: true,
    })
    if (claim.uses.some((use) => lastSeen.denies(use))) return refuse()

    // On copies, since what cannot be journalled is refused and must leave no trace.
    const asks = seen.map(({ account, quantity }) => ({
      account: { ...account, counters: account.counters.map((counter) => ({ ...counter })) },
      quantity,
    }))
    const purse = lastSeen.purseOffline(claim.subject, now)
    const marked = "id" in claim ? { ...claim, id: claim.id + OFFLINE_SUFFIX } : claim
    const outcome = decide(marked, { asks, purse, now }, lastSeen.taken)
    // A reservation is a promise to take its events later, even into a full buffer.
    if (outcome.hold && !queue.flushers[0].buffer.hasRoomFor(1)) return refuse()
    if (outcome.events && !queue.tryQueue(outcome.events)) return refuse()
    lastSeen.rememberOutcome(claim, outcome)
    for (const { account } of asks) lastSeen.remember(account)
    if (purse) lastSeen.changePurse(claim.subject, purse)
    return { ...outcome.answer, degraded: true }
  }
}
