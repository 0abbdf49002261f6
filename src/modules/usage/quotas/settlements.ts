import { settleSchema } from "../../../contracts/quotas"
import type { Settlement } from "../../../contracts/quotas"
import { UsageError } from "../../../core/errors"
import type { KeyedEvent } from "../../../core/events/event"
import { settlementKey } from "../../../core/events/key"
import { camelCaseKeys, parse } from "../../../core/input"
import { isPlainObject } from "../../../core/json"
import type { Context } from "../context"
import { QUEUE_BYTES } from "../context/memory"
import { aroundBusy } from "../database/busy"
import { isolate } from "../database/isolate"
import { lockSubjects } from "../database/locks"
import type { Transactions } from "../database/sql"
import type { EventQueue, Submitted } from "../ingest/flusher"
import { recordResult } from "../ingest/recorder"
import type { Prepared, Recorder } from "../ingest/recorder"
import { endsOfPeriods } from "../periods/search"
import { batchByConnection } from "./batch-by-connection"
import type { Batched } from "./batch-by-connection"
import { ifReachable, OFFLINE_SUFFIX } from "./decider"
import { datedByGrant, datedWithin } from "./held-usage"
import type { LastSeen } from "./last-seen"
import { settleHolds } from "./store"

type Request = Prepared & { reservationId: string }

type Settled = { statuses: Submitted; alreadySettled: boolean }

/** Not the call's key, which an event's `occurredAt` outranks: two reservations may share an instant and a quantity. */
function withIdentity(given: unknown, reservationId: string, position: number): unknown {
  const event = camelCaseKeys(given)
  if (!isPlainObject(event) || event.key != null || event.idempotencyKey != null) return given
  return { ...event, idempotencyKey: settlementKey(reservationId, position) }
}

export class Settlements {
  /** Answers null when the database is unreachable. */
  private readonly store: Batched<Request, Settled | null>

  constructor(
    private readonly context: Context,
    private readonly recorder: Recorder,
    private readonly queue: EventQueue,
    private readonly lastSeen: LastSeen,
  ) {
    this.store = batchByConnection(context, (connection, requests) =>
      isolate<Request, Settled | null | Error>(
        requests,
        (some) =>
          aroundBusy(
            some,
            ({ events }) => events,
            async (free) =>
              (await ifReachable(context, () => this.commit(connection, free))) ?? free.map(() => null),
          ),
        () => true,
        (_, error) => error as Error,
      ),
    )
  }

  async settle(input: unknown): Promise<Settlement> {
    const given = parse(settleSchema, input)
    const reservationId = given.reservationId.replace(OFFLINE_SUFFIX, "")
    // The reservation is the events' identity, so that they count once even when they go through the journal.
    const prepared = this.recorder.prepare(
      given.events.map((event, position) => withIdentity(event, reservationId, position)),
    )
    const [negative] = prepared.negatives
    if (negative)
      throw new UsageError("invalid_data", `events[${negative.index}].quantity: must not be negative`)

    const request = { ...prepared, reservationId: given.reservationId }
    const stored = await this.store(request, request.events)
    const { statuses, alreadySettled } = stored ?? (await this.offline(request))
    if (!alreadySettled)
      this.lastSeen.settle(request.reservationId, prepared.events, this.context.database.clock.now())
    return { ...recordResult(prepared, statuses), alreadySettled, degraded: !stored }
  }

  /** The database keeps the hold until it expires. */
  private async offline({ reservationId, events: given }: Request): Promise<Settled> {
    const events = datedByGrant(reservationId, given, this.context.plans.lastRead)
    const hold = this.lastSeen.hold(reservationId)
    if (hold?.settled) return { statuses: events.map(() => "duplicate"), alreadySettled: true }
    // The work that this process allowed is done, so its events are taken even when the buffer is full.
    const overflows = this.queue.flushers.some(({ buffer }) => buffer.bytes > 2 * QUEUE_BYTES)
    const queued = events.length === 0 || this.queue.tryQueue(events, hold !== undefined && !overflows)
    return { statuses: queued ? null : await this.queue.submit(events, false), alreadySettled: false }
  }

  /** A reservation made without the database has no row there. */
  private isOpenOffline(reservationId: string): boolean | undefined {
    return reservationId.endsWith(OFFLINE_SUFFIX) ? !this.lastSeen.hold(reservationId)?.settled : undefined
  }

  private commit(connection: Transactions, requests: Request[]): Promise<(Settled | Error)[]> {
    const { writer, plans } = this.context
    const rowId = ({ reservationId }: Request): string => reservationId.replace(OFFLINE_SUFFIX, "")
    return connection.transaction(async (sql) => {
      await lockSubjects(sql, [
        ...new Set(requests.flatMap(({ events }) => events.map(({ subject }) => subject))),
      ])
      const holds = await settleHolds(sql, requests.map(rowId))
      const open = new Map(holds.map((hold) => [hold.id, hold.open]))
      const periods = await endsOfPeriods(
        sql,
        holds.flatMap(({ periodId }) => periodId ?? []),
      )
      const grantedIn = new Map(holds.map(({ id, periodId }) => [id, periods.get(periodId)]))
      const records = requests.map((request) => {
        const isFirst = open.get(rowId(request)) ?? this.isOpenOffline(request.reservationId)
        if (isFirst) open.set(rowId(request), false)
        return isFirst
      })
      const dated = (request: Request): KeyedEvent[] =>
        grantedIn.has(rowId(request))
          ? datedWithin(grantedIn.get(rowId(request)), request.events)
          : datedByGrant(request.reservationId, request.events, plans.lastRead)
      const statuses = await writer.append(
        sql,
        requests.flatMap((request, index) => (records[index] ? dated(request) : [])),
      )
      const declined = await writer.decline(
        sql,
        requests.flatMap(({ events }, index) => (records[index] === false ? events : [])),
        "Its reservation was already settled with other events.",
      )
      return requests.map(({ reservationId, events }, index) => {
        if (records[index]) return { statuses: statuses.splice(0, events.length), alreadySettled: false }
        if (records[index] === false)
          return { statuses: declined.splice(0, events.length), alreadySettled: true }
        return new UsageError(
          "not_found",
          `No reservation has the id ${reservationId}. Use record() for these events.`,
        )
      })
    })
  }
}
