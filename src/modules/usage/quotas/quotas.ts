import { randomUUID } from "node:crypto"
import { checkQuotaSchema, parseConsume, reserveSchema } from "../../../contracts/quotas"
import type { QuotaDecision, Reservation } from "../../../contracts/quotas"
import { toKeyedEvent } from "../../../core/events/event"
import { idOf, reservationKey } from "../../../core/events/key"
import { parse } from "../../../core/input"
import { decisionOf, judge } from "../../../core/quotas/quota"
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
import type { Answer, Claim } from "./claims"
import { Decider, ifReachable } from "./decider"
import type { LastSeen } from "./last-seen"

type Question = Pair & { quantity: number }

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
    private readonly startup: Startup,
  ) {
    const decider = new Decider(context, queue, lastSeen)
    this.claim = batchByConnection(context, async (connection, claims) => {
      await this.flushFor(claims)
      return decider.decide(connection, claims)
    })
  }

  async consume(input: unknown): Promise<QuotaDecision> {
    const parsed = parseConsume(input)
    checkAggregation(this.context.options, parsed, "")
    const event = toKeyedEvent(parsed, 0, { now: this.context.database.clock.now() })
    const { subject, meter, quantity } = event
    return this.claim(
      {
        subject,
        meter,
        quantity,
        key: parsed.idempotencyKey ? event.key : null,
        event,
      },
      [event],
    )
  }

  async reserve(input: unknown): Promise<Reservation> {
    const { subject, meter, quantity, ttlMs, idempotencyKey } = parse(reserveSchema, input)
    const key = idempotencyKey ? reservationKey(meter, subject, idempotencyKey) : null
    const answer = await this.claim(
      {
        subject,
        meter,
        quantity,
        key,
        id: idOf("ursv", randomUUID()),
        ttlMs,
      },
      [],
    )
    return { reservationId: null, expiresAt: null, ...answer }
  }

  async check(input: unknown): Promise<QuotaDecision> {
    const question = parse(checkQuotaSchema, input)
    return whenFree(() => this.questions.ask(question))
  }

  private async answer(questions: Question[]): Promise<QuotaDecision[]> {
    await this.flushFor(questions)
    const accounts = await ifReachable(this.context, () =>
      reviewAccounts(this.context, this.context.database.checks, questions),
    )
    return questions.map((question, index) => {
      const account = accounts?.[index] ?? this.lastSeen.account(question, this.context.database.clock.now())
      const verdict = judge(account, question.quantity)
      if (accounts) this.lastSeen.rememberUnlessOlder(account)
      else if (this.lastSeen.denies(question)) verdict.reason = "unavailable"
      return { ...decisionOf(account, verdict, question.quantity), degraded: !accounts }
    })
  }

  /** What this process has queued for these subjects counts in their decisions. */
  private async flushFor(pairs: Pair[]): Promise<void> {
    await this.startup.ready()
    const { database } = this.context
    const all = this.queue.flushers.filter((flusher) => flusher !== this.queue.heldUp)
    if (database.down || all.every(({ buffer }) => buffer.size === 0)) return
    const subjects = new Set(pairs.map(({ subject }) => subject))
    const meters = new Set(pairs.map(({ meter }) => meter))
    const isBack = (): Promise<unknown> => ifReachable(this.context, () => databaseNow(database.checks))
    for (const flusher of all) {
      if (!flusher.contains(({ meter, subject }) => meters.has(meter) && subjects.has(subject))) continue
      // A failed flush is tried again only after a pause, which is worth waiting for only if its sink is back.
      if (flusher.failure && !(flusher === all[0] && (await isBack()))) continue
      // A failed flush is in the status already, and must not stop the decision.
      await flusher.flush().catch(() => {})
    }
  }
}
