import type { UsageEventInput } from "../core/events/event"
import { deliver, MAX_BATCH_LENGTH } from "./deliver"
import { eventToJson } from "./serialize"
import { UsageClientError } from "./transport"
import type { Transport } from "./transport"

export type QueueOptions = {
  /** A request starts when this many events wait, and carries no more. */
  batchSize?: number
  /** Or when the oldest has waited this long. */
  flushIntervalMs?: number
  /** Beyond this, `record` waits for room. */
  maxQueuedEvents?: number
  /** The server will never count this event, so it leaves the queue. Logs by default. */
  onRefused?: (event: UsageEventInput, reason: string) => void
  /** A request in the background failed. Its events stay queued. Logs by default. */
  onError?: (error: UsageClientError) => void
}

/** `close` could not deliver these events. They carry their identities, so they are safe to record again. */
export class UndeliveredEventsError extends Error {
  override readonly name = "UndeliveredEventsError"

  constructor(
    readonly events: UsageEventInput[],
    cause: Error,
  ) {
    super(`${events.length} events may not have been recorded: ${cause.message}`, { cause })
  }
}

/** As the server reads it. */
const subjectOf = ({ subject }: { subject: string }): string => String(subject).trim()

function logRefusal({ meter, subject, quantity, occurredAt }: UsageEventInput, reason: string): void {
  console.error(`medusa-usage: an event was refused: ${reason}`, { meter, subject, quantity, occurredAt })
}

function logError(error: UsageClientError): void {
  console.error(`medusa-usage: events stay queued: ${error.message}`)
}

/** A handler's own failure must neither stop the queue nor end the process. */
function report(handler: () => unknown): void {
  Promise.try(handler).catch(console.error)
}

/** Events as JSON text, in order. One leaves only when the server has answered for it. */
export class EventQueue {
  private readonly options: Required<QueueOptions>
  private readonly events: string[] = []
  private answered = 0
  /** For each subject with events here, what `answered` will be once they have all left. Earliest first. */
  private readonly endOfSubject = new Map<string, number>()
  private waitingForRoom = 0
  private sending: Promise<void> | null = null
  private timer: ReturnType<typeof setTimeout> | undefined
  private failing = false
  private closed = false

  constructor(
    private readonly transport: Transport,
    options: QueueOptions,
  ) {
    const { batchSize = 1_000, flushIntervalMs = 1_000, maxQueuedEvents = 100_000 } = options
    const limits = { batchSize, flushIntervalMs, maxQueuedEvents }
    for (const [name, value] of Object.entries(limits)) {
      if (!Number.isInteger(value) || value < 1) {
        throw new UsageClientError("invalid_data", `${name}: must be a whole number above zero`)
      }
    }
    this.options = {
      ...limits,
      onRefused: options.onRefused ?? logRefusal,
      onError: options.onError ?? logError,
    }
  }

  async add(events: UsageEventInput[]): Promise<void> {
    const { maxQueuedEvents } = this.options
    const entries = events.map((event) => ({ subject: subjectOf(event), json: eventToJson(event) }))
    if (this.closed) throw new UsageClientError("not_allowed", "The client is closed")
    if (events.length > maxQueuedEvents) {
      throw new UsageClientError(
        "too_large",
        `One call takes at most maxQueuedEvents (${maxQueuedEvents}) events`,
      )
    }
    this.waitingForRoom++
    try {
      while (this.events.length + entries.length > maxQueuedEvents) await this.sendBatch()
    } finally {
      this.waitingForRoom--
    }
    for (const { subject, json } of entries) {
      this.endOfSubject.delete(subject)
      this.endOfSubject.set(subject, this.answered + this.events.push(json))
    }
    this.schedule()
  }

  async flush(target = this.answered + this.events.length): Promise<void> {
    while (this.answered < target) await this.sendBatch()
  }

  /** Sends what is queued for one subject, unless sending is known to fail. Resolves to whether all has left. */
  async flushSubject(input: { subject: string }): Promise<boolean> {
    const target = this.endOfSubject.get(subjectOf(input)) ?? 0
    if (!this.failing) await this.flush(target).catch((error) => report(() => this.options.onError(error)))
    return this.answered >= target
  }

  async close(): Promise<void> {
    this.closed = true
    clearTimeout(this.timer)
    try {
      while (this.events.length > 0 || this.waitingForRoom > 0) await this.sendBatch()
    } catch (error) {
      // Equal events have one identity here, but would each count as lines of an imported file.
      const distinct = [...new Set(this.events)].map((event) => JSON.parse(event) as UsageEventInput)
      throw new UndeliveredEventsError(distinct, error as Error)
    }
  }

  /** The timer keeps the process alive on purpose: an exit would take the queued events with it. */
  private schedule(delayMs = this.options.flushIntervalMs): void {
    if (this.closed || this.events.length === 0) return
    const inBackground = (sent: Promise<void>): void =>
      void sent.catch((error: UsageClientError) => report(() => this.options.onError(error)))
    if (this.events.length >= this.options.batchSize && !this.failing && !this.sending) {
      inBackground(this.sendBatch())
    }
    this.timer ??= setTimeout(() => {
      this.timer = undefined
      inBackground(this.flush())
    }, delayMs)
  }

  /** One request at a time: whoever asks meanwhile shares it. */
  private sendBatch(): Promise<void> {
    this.sending ??= this.deliverFront().then(
      () => this.afterBatch(null),
      (error: UsageClientError) => {
        this.afterBatch(error)
        throw error
      },
    )
    return this.sending
  }

  private afterBatch(error: UsageClientError | null): void {
    this.sending = null
    this.failing = error !== null
    if (error || this.events.length === 0) {
      clearTimeout(this.timer)
      this.timer = undefined
    }
    this.schedule(Math.max(this.options.flushIntervalMs, error?.retryAfterMs ?? 0))
  }

  private async deliverFront(): Promise<void> {
    let length = 0
    const batch = this.events
      .slice(0, this.options.batchSize)
      .filter((event, index) => (length += event.length + 1) <= MAX_BATCH_LENGTH || index === 0)
    if (batch.length === 0) return
    const outcomes = await deliver(this.transport, batch)
    this.events.splice(0, batch.length)
    this.answered += batch.length
    for (const [subject, end] of this.endOfSubject) {
      if (end > this.answered) break
      this.endOfSubject.delete(subject)
    }
    outcomes.forEach((outcome, index) => {
      if (typeof outcome === "object")
        report(() => this.options.onRefused(JSON.parse(batch[index]), outcome.refused))
    })
  }
}
