import { UsageError } from "../../../core/errors"
import { parse } from "../../../core/input"
import { settleSchema } from "../../../core/requests/quotas"
import type { Settlement } from "../../../core/requests/quotas"
import type { Context } from "../context"
import { lockSubjects } from "../database/locks"
import type { Flusher, Submitted } from "../ingest/flusher"
import { recordResult } from "../ingest/recorder"
import type { Prepared, Recorder } from "../ingest/recorder"
import { isolate } from "../isolate"
import { Batcher } from "./batcher"
import { ifReachable, OFFLINE_SUFFIX } from "./decider"
import type { LastSeen } from "./last-seen"
import { settleHolds } from "./store"
import type { ThresholdWatch } from "./thresholds"

type Request = Prepared & { reservationId: string }

/** Null when the database is unreachable. */
type Settled = { statuses: Submitted; alreadySettled: boolean } | null

export class Settlements {
  private readonly batcher = new Batcher<Request, Settled>((requests) =>
    isolate<Request, Settled | Error>(
      requests,
      async (some) => (await ifReachable(this.context, () => this.commit(some))) ?? some.map(() => null),
      () => true,
      (_, error) => error as Error,
    ),
  )

  constructor(
    private readonly context: Context,
    private readonly recorder: Recorder,
    private readonly flusher: Flusher,
    private readonly lastSeen: LastSeen,
    private readonly thresholds: ThresholdWatch,
  ) {}

  async settle(input: unknown): Promise<Settlement> {
    const given = parse(settleSchema, input)
    const reservationId = given.reservationId.replace(OFFLINE_SUFFIX, "")
    // The reservation is the events' identity, so that they count once even when they go through the journal.
    const prepared = this.recorder.prepare(given.events, reservationId)
    const [negative] = prepared.negatives
    if (negative)
      throw new UsageError("invalid_data", `events[${negative.index}].quantity: must not be negative`)

    const settled = await this.batcher.ask({ ...prepared, reservationId: given.reservationId })
    // Offline, the hold is left to expire.
    const queue = async (): Promise<Submitted> =>
      prepared.events.length > 0 ? this.flusher.submit(prepared.events, false) : null
    const statuses = settled ? settled.statuses : await queue()
    if (!settled?.alreadySettled) this.lastSeen.settle(given.reservationId, prepared.events)
    if (statuses) this.thresholds.note(prepared.events, statuses)
    return {
      ...recordResult(prepared, statuses),
      alreadySettled: settled?.alreadySettled ?? false,
      degraded: !settled,
    }
  }

  private commit(requests: Request[]): Promise<(Settled | Error)[]> {
    const { database, writer } = this.context
    const rowId = ({ reservationId }: Request): string => reservationId.replace(OFFLINE_SUFFIX, "")
    return database.decisions.transaction(async (sql) => {
      await lockSubjects(sql, [
        ...new Set(requests.flatMap(({ events }) => events.map(({ subject }) => subject))),
      ])
      const open = await settleHolds(sql, requests.map(rowId))
      const records = requests.map((request) => {
        const isFirst =
          open.get(rowId(request)) ?? (request.reservationId.endsWith(OFFLINE_SUFFIX) || undefined)
        if (isFirst) open.set(rowId(request), false)
        return isFirst
      })
      const statuses = await writer.append(
        sql,
        requests.flatMap(({ events }, index) => (records[index] ? events : [])),
      )
      let start = 0
      return requests.map(({ reservationId, events }, index) => {
        if (records[index])
          return { statuses: statuses.slice(start, (start += events.length)), alreadySettled: false }
        if (records[index] === false)
          return { statuses: events.map(() => "duplicate" as const), alreadySettled: true }
        return new UsageError(
          "not_found",
          `No reservation has the id ${reservationId}. Use record() for these events.`,
        )
      })
    })
  }
}
