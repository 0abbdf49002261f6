import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises"
import { recordOptionsSchema } from "../../../contracts/recording"
import type { RecordResult, RecordStatus } from "../../../contracts/recording"
import { isUnavailable, UsageError } from "../../../core/errors"
import { hasIdentity, parseEvent, repeatStatus, toKeyedEvent } from "../../../core/events/event"
import type { Call, KeyedEvent, ParsedEvent } from "../../../core/events/event"
import { parse } from "../../../core/input"
import type { Context } from "../context"
import { bytesOf, CALL_BYTES, eventBytes, WaitingBytes } from "../context/memory"
import { firstOfEachKey } from "../log/log-writer"
import { EventOrder } from "./event-order"
import type { EventQueue, Submitted } from "./flusher"
import { checkAggregation, checkNegatives, isNegativeOrCorrection } from "./meter-rules"

/** A loop of awaited calls never leaves the microtask queue, which would starve the flush and the shop. */
const EVENTS_PER_TURN = 256
/** A call of more events is parsed, keyed and journalled in separate turns of the event loop. */
const LARGE_CALL = 2_000

export type Prepared = {
  events: KeyedEvent[]
  retrySafe: boolean
  /** With them, the corrections that come with a key. */
  negatives: { event: KeyedEvent; index: number }[]
  /** The latest date that we gave an event, if that is ahead of the call. */
  datedAhead: number | null
}

type DatedCall = Call & { laterDates: Map<number, number> | null }

/** `ready` gives a promise until the first attempt to reach the database is over. Calls can come before that. */
export type Startup = { ready(): Promise<void> | null }

export class Recorder {
  refused = 0
  private sinceTurn = 0
  private readonly order: EventOrder
  private readonly beingPrepared = new WaitingBytes()

  constructor(
    private readonly context: Context,
    private readonly queue: EventQueue,
    private readonly startup: Startup,
  ) {
    this.order = new EventOrder(context.options)
  }

  record(input: unknown, options?: unknown): Promise<RecordResult> {
    const count = Array.isArray(input) ? input.length : 1
    let result: Promise<RecordResult>
    try {
      result = this.accept(input, options)
    } catch (error) {
      result = Promise.reject(error)
    }
    // A caller that does not await must not crash the host with an unhandled rejection.
    result.catch((error) => {
      if (isUnavailable(error)) this.refused += count
      this.context.errors.noteRefusal(error)
    })
    return result
  }

  prepare(inputs: unknown[]): Prepared {
    const parsed = this.parseAll(inputs)
    return keyAll(parsed, this.date(parsed, null))
  }

  /** Validates and copies a whole call, at once, so that the caller may reuse its objects. */
  private parseAll(inputs: unknown[]): ParsedEvent[] {
    const { options } = this.context
    if (inputs.length > options.maxEventsPerCall) {
      throw new UsageError(
        "too_large",
        `events: ${inputs.length} in one call, and maxEventsPerCall is ${options.maxEventsPerCall}`,
      )
    }
    const parsed: ParsedEvent[] = []
    const now = Date.now()
    for (let index = 0, bytes = 0; index < inputs.length; index++) {
      const path = `events[${index}]`
      parsed.push(parseEvent(inputs[index], path, now))
      checkAggregation(options, parsed[index], path)
      bytes += eventBytes(parsed[index])
      if (bytes > CALL_BYTES)
        throw new UsageError(
          "too_large",
          `events: too large for this process's memory. Send under ${index} a call.`,
        )
    }
    return parsed
  }

  private date(parsed: ParsedEvent[], idempotencyKey: Call["idempotencyKey"]): DatedCall {
    const now = this.context.database.clock.now()
    return { now, idempotencyKey, laterDates: this.order.datesFor(parsed, now) }
  }

  /** It does not await, which would keep the caller's objects in memory beside our copies. */
  private accept(input: unknown, options: unknown): Promise<RecordResult> {
    const { wait, idempotencyKey } =
      options === undefined
        ? { wait: false, idempotencyKey: null }
        : parse(recordOptionsSchema, options, "options")
    const { clock } = this.context.database
    const parsed = this.parseAll(Array.isArray(input) ? input : [input])
    const waits = wait === true || this.context.options.flushMode === "immediate"
    const isQuick =
      parsed.length <= LARGE_CALL &&
      !this.startup.ready() &&
      !clock.mayHaveSlept &&
      !parsed.some(isNegativeOrCorrection)
    if (isQuick) return this.submit(keyAll(parsed, this.date(parsed, idempotencyKey)), waits)
    const room = this.beingPrepared.hold(bytesOf(parsed))
    return this.prepareSlowly(parsed, idempotencyKey, room).then((prepared) => this.submit(prepared, waits))
  }

  private async submit(prepared: Prepared, waits: boolean): Promise<RecordResult> {
    const { events, datedAhead } = prepared
    if (events.length === 0) return recordResult(prepared, waits ? [] : null)

    const submitted = this.queue.submit(events, waits)
    // Whatever the caller does next, such as ending a period, must come after the dates of these events.
    if (datedAhead !== null)
      await Promise.all([submitted, sleep(Math.max(0, datedAhead - this.context.database.clock.now()))])
    if (submitted) return recordResult(prepared, await submitted)
    this.sinceTurn += events.length
    if (this.sinceTurn >= EVENTS_PER_TURN) {
      this.sinceTurn = 0
      await nextTurn()
    }
    return recordResult(prepared, null)
  }

  /** For a call that is large, comes before the start, or must be checked against the database. */
  private async prepareSlowly(
    parsed: ParsedEvent[],
    idempotencyKey: Call["idempotencyKey"],
    room: Disposable,
  ): Promise<Prepared> {
    using _room = room
    const { clock } = this.context.database
    await this.startup.ready()
    // In an outage the clock goes on from its last reading.
    if (clock.mayHaveSlept) await clock.read().catch(() => {})
    const call = this.date(parsed, idempotencyKey)
    if (parsed.length > LARGE_CALL) await breathe()
    const prepared = keyAll(parsed, call)
    if (parsed.length > LARGE_CALL) await breathe()
    if (prepared.negatives.length > 0) await checkNegatives(this.context, this.queue, prepared)
    return prepared
  }
}

/** Twice, since an immediate set while polling would run before the next timer or read. */
const breathe = (): Promise<void> => nextTurn().then(() => nextTurn())

function keyAll(parsed: ParsedEvent[], call: DatedCall): Prepared {
  const prepared: Prepared = { events: [], retrySafe: true, negatives: [], datedAhead: null }
  for (let index = 0; index < parsed.length; index++) {
    const event = toKeyedEvent(parsed[index], index, call)
    prepared.events.push(event)
    prepared.retrySafe &&= hasIdentity(parsed[index], call)
    if (isNegativeOrCorrection(parsed[index])) prepared.negatives.push({ event, index })
  }
  // After the keys, of which a date that we give is no part.
  for (const [index, date] of call.laterDates ?? []) {
    prepared.events[index].occurredAt = date
    prepared.datedAhead = Math.max(prepared.datedAhead ?? date, date)
  }
  return prepared
}

function queuedStatuses(events: KeyedEvent[]): RecordStatus[] {
  if (events.length === 1) return ["queued"]
  const firsts = firstOfEachKey(events)
  return events.map((event, index) => {
    const first = firsts.size === events.length ? index : firsts.get(event.key)!
    return first === index ? "queued" : repeatStatus(event, events[first])
  })
}

export function recordResult({ events, retrySafe }: Prepared, submitted: Submitted): RecordResult {
  const setAside = submitted?.indexOf("set_aside") ?? -1
  if (setAside >= 0) {
    const reason =
      "the sink rejected it, so it is set aside: see the status. The call's other events are stored."
    throw new UsageError("invalid_data", `events[${setAside}]: ${reason}`)
  }
  const statuses = (submitted as RecordStatus[] | null) ?? queuedStatuses(events)
  const accepted = statuses.filter((status) => status === "queued" || status === "written").length
  return {
    keys: events.map((event) => event.key),
    statuses,
    accepted,
    deduplicated: events.length - accepted,
    written: submitted ? accepted : null,
    retrySafe,
  }
}
