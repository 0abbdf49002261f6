import type { UsageEventInput } from "../core/events/event"
import type { Balance, GetBalanceInput } from "../contracts/credits"
import type { SubjectOverview } from "../contracts/periods"
import type * as Quotas from "../contracts/quotas"
import type * as Reading from "../contracts/reading"
import type { RecordResult } from "../contracts/recording"
import { EventQueue } from "./queue"
import type { QueueOptions } from "./queue"
import { eventToJson, toJson, toQuery, withIdempotencyKey } from "./serialize"
import { Transport } from "./transport"
import type { ConnectionOptions } from "./transport"

export type UsageClientOptions = ConnectionOptions & QueueOptions

export class UsageClient {
  private readonly transport: Transport
  private readonly queue: EventQueue

  constructor(options: UsageClientOptions) {
    this.transport = new Transport(options)
    this.queue = new EventQueue(this.transport, options)
  }

  /** Resolves once the events are queued in this process. If it rejects, none of them was. */
  async record(events: UsageEventInput | UsageEventInput[]): Promise<void> {
    await this.queue.add([events].flat())
  }

  /** Passes the queue by, and resolves once the server has committed the events. */
  async send(events: UsageEventInput | UsageEventInput[]): Promise<RecordResult> {
    return this.transport.json("/events?wait=true", `{"events":[${[events].flat().map(eventToJson).join()}]}`)
  }

  /** Resolves once the server has answered for every event queued so far. If it rejects, they stay queued. */
  flush(): Promise<void> {
    return this.queue.flush()
  }

  /** Flushes, and takes no more events. Rejects with an `UndeliveredEventsError` if any are left. */
  close(): Promise<void> {
    return this.queue.close()
  }

  aggregate(input: Reading.AggregateInput): Promise<Reading.UsageSnapshot> {
    return this.get("/aggregate", input)
  }

  listEvents(input: Reading.ListEventsInput): Promise<Reading.EventPage> {
    return this.get("/events", input)
  }

  breakdown(input: Reading.BreakdownInput): Promise<Reading.Breakdown> {
    return this.get("/breakdown", input)
  }

  getSubject(subject: string): Promise<SubjectOverview> {
    return this.get("/subject", { subject })
  }

  checkQuota(input: Quotas.CheckQuotaInput): Promise<Quotas.QuotaDecision> {
    // As one JSON text, since a query would repeat the field for each item of a list.
    const query = { ...input, events: input.events && toJson(input.events) }
    return this.decide(input, () => this.get("/quota", query))
  }

  /** The subject's queued events are sent first, so that they count. */
  async getBalance(input: GetBalanceInput): Promise<Balance> {
    await this.queue.flushSubject(input)
    return this.get("/balance", input)
  }

  consume(input: Quotas.ConsumeInput): Promise<Quotas.QuotaDecision> {
    return this.decide(input, () => this.post("/consume", withIdempotencyKey(input)))
  }

  reserve(input: Quotas.ReserveInput): Promise<Quotas.Reservation> {
    return this.decide(input, () => this.post("/reserve", withIdempotencyKey(input)))
  }

  /** The reservation is the identity of its events: it settles once. */
  settle(input: Quotas.SettleInput): Promise<Quotas.Settlement> {
    return this.post("/settle", input)
  }

  /** The bytes of a closed period's evidence file. */
  exportEvidence(periodId: string): Promise<ReadableStream<Uint8Array>> {
    return this.transport.stream(`/periods/${encodeURIComponent(periodId)}/evidence`)
  }

  /** The server can count only the events that it has, so the subject's queued ones go first. */
  private async decide<Decision extends Quotas.QuotaDecision>(
    input: { subject: string },
    ask: () => Promise<Decision>,
  ): Promise<Decision> {
    const counted = await this.queue.flushSubject(input)
    const decision = await ask()
    return counted ? decision : { ...decision, degraded: true }
  }

  private async get<Answer>(path: string, input: object): Promise<Answer> {
    return this.transport.json(path + toQuery(input))
  }

  private async post<Answer>(path: string, input: object): Promise<Answer> {
    return this.transport.json(path, toJson(input))
  }
}
