import { randomUUID } from "node:crypto"
import { parseCheckQuota, parseConsume, parseReserve } from "../../../contracts/quotas"
import type { QuotaDecision, Reservation } from "../../../contracts/quotas"
import { toKeyedEvent } from "../../../core/events/event"
import type { ParsedEvent } from "../../../core/events/event"
import { idOf, reservationKey } from "../../../core/events/key"
import { pairId } from "../../../core/quotas/quota"
import type { Pair } from "../../../core/quotas/quota"
import type { Context } from "../context"
import { aroundBusy, whenFree } from "../database/busy"
import { databaseNow } from "../database/locks"
import type { EventQueue } from "../ingest/flusher"
import { checkAggregation } from "../ingest/meter-rules"
import type { Startup } from "../ingest/recorder"
import { reviewAccounts } from "./accounts"
import { batchByConnection } from "./batch-by-connection"
import type { Batched } from "./batch-by-connection"
import { Batcher } from "./batcher"
import { answerOf, asksOf, weigh } from "./claims"
import type { Answer, Claim, Question } from "./claims"
import { Decider, ifReachable } from "./decider"
import type { LastSeen } from "./last-seen"
import type { Purses } from "./purses"

type Given = { subject: string; events: { meter: string; quantity: number; properties?: string | null }[] }

function questionOf({ subject, events }: Given): Question {
  const uses = events.map(({ meter, quantity, properties }) => ({
    subject,
    meter,
    quantity,
    properties: properties ?? "",
  }))
  return { subject, uses }
}

export class Quotas {
  private readonly claim: Batched<Claim, Answer>
  private readonly questions = new Batcher<Question, QuotaDecision>((questions) =>
    aroundBusy(
      questions,
      (question) => [question],
      (free) => this.answer(free),
    ),
  )

  constructor(
    private readonly context: Context,
    private readonly queue: EventQueue,
    private readonly lastSeen: LastSeen,
    private readonly purses: Purses,
    private readonly startup: Startup,
  ) {
    const decider = new Decider(context, queue, lastSeen, purses)
    this.claim = batchByConnection(context, async (connection, claims) => {
      await this.flushFor(claims)
      return decider.decide(connection, claims)
    })
  }

  async consume(input: unknown): Promise<QuotaDecision> {
    const { subject, idempotencyKey, isSingle, events: given } = parseConsume(input)
    const call = { now: this.context.database.clock.now(), idempotencyKey }
    // A lone event has the key as its own. Several are keyed by the call and their places in it, as in `record`.
    const events = given.map((fields, position) => {
      const event = isSingle ? (fields as ParsedEvent) : { ...fields, subject }
      checkAggregation(this.context.options, event, isSingle ? "" : `events[${position}]`)
      return toKeyedEvent(event, position, call)
    })
    return this.claim({ subject, uses: events, key: idempotencyKey ? events[0].key : null, events }, events)
  }

  async reserve(input: unknown): Promise<Reservation> {
    const request = parseReserve(input)
    const { subject, events, ttlMs, idempotencyKey } = request
    const key = idempotencyKey ? reservationKey(events[0].meter, subject, idempotencyKey) : null
    const answer = await this.claim(
      { ...questionOf(request), key, id: idOf("ursv", randomUUID()), ttlMs },
      [],
    )
    return { reservationId: null, expiresAt: null, ...answer }
  }

  async check(input: unknown): Promise<QuotaDecision> {
    const question = questionOf(parseCheckQuota(input))
    return whenFree(() => this.questions.ask(question))
  }

  private async answer(questions: Question[]): Promise<QuotaDecision[]> {
    const { context, lastSeen } = this
    await this.flushFor(questions)
    const found = await ifReachable(context, async () => {
      const accounts = await reviewAccounts(
        context,
        context.database.checks,
        questions.flatMap(({ uses }) => uses),
      )
      const purses = await this.purses.peek(context.database.checks, accounts)
      return { accounts: new Map(accounts.map((account) => [pairId(account), account])), purses }
    })
    for (const account of found?.accounts.values() ?? []) lastSeen.rememberUnlessOlder(account)

    const clock = context.database.clock.now()
    return questions.map((question) => {
      const asks = asksOf(
        question,
        (pair) => found?.accounts.get(pairId(pair)) ?? lastSeen.account(pair, clock),
      )
      const open = found?.purses.get(question.subject)
      const purse = found ? open?.purse : lastSeen.purseOffline(question.subject, clock)
      const position = { asks, purse, now: open?.money.now ?? clock }
      const { verdict } = weigh(question, position)
      if (!found && question.uses.some((use) => lastSeen.denies(use))) verdict.reason = "unavailable"
      return { ...answerOf(position, verdict), degraded: !found }
    })
  }

  /** What this process has queued for these subjects counts in their decisions. */
  private async flushFor(questions: Question[]): Promise<void> {
    await this.startup.ready()
    const { database } = this.context
    const all = this.queue.flushers.filter((flusher) => flusher !== this.queue.heldUp)
    if (database.down || all.every(({ buffer }) => buffer.size === 0)) return
    const pairs = questions.flatMap(({ uses }) => uses)
    const subjects = new Set(pairs.map(({ subject }) => subject))
    const meters = new Set(pairs.map(({ meter }) => meter))
    const paying = new Set(
      pairs.filter((pair) => this.lastSeen.mayHaveMoney(pair)).map(({ subject }) => subject),
    )
    const isBack = (): Promise<unknown> => ifReachable(this.context, () => databaseNow(database.checks))
    for (const flusher of all) {
      // Usage on any meter in Postgres can bear on a balance or a spend limit.
      const bears = ({ meter, subject }: Pair): boolean =>
        (meters.has(meter) && subjects.has(subject)) || (flusher === all[0] && paying.has(subject))
      if (!flusher.contains(bears)) continue
      // A failed flush is tried again only after a pause, which is worth waiting for only if its sink is back.
      if (flusher.failure && !(flusher === all[0] && (await isBack()))) continue
      // A failed flush is in the status already, and must not stop the decision.
      await flusher.flush().catch(() => {})
    }
  }
}
