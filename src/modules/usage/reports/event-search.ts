import type { z } from "zod"
import { searchEventsSchema } from "../../../contracts/event-search"
import type { FoundEvent, FoundEventPage } from "../../../contracts/event-search"
import { decodeCursor, pageOf } from "../../../contracts/paging"
import { CORRECTION_OF } from "../../../core/events/event"
import { allOf } from "../../../core/events/selection"
import { parse } from "../../../core/input"
import { ALL_TIME } from "../../../core/time"
import type { Context } from "../context"
import type { CatchUp } from "../ingest/catch-up"
import { selectionOf } from "../log/selection"
import type { EventQuery, StoredEvent } from "../log/sink"
import { findByAnyKey } from "./key-search"
import { byPosition, eventPosition, toUsageEvent } from "./reader"

type Request = z.output<typeof searchEventsSchema>

/** A subject's events as a person looks through them: newest first, and with what corrections have left of each. */
export class EventSearch {
  constructor(
    private readonly context: Context,
    private readonly catchUp: CatchUp,
  ) {}

  async search(input: unknown): Promise<FoundEventPage> {
    const request = parse(searchEventsSchema, input)
    const position = decodeCursor(eventPosition, request.cursor)
    await this.catchUp.beforeRead(request)
    const found = await this.find(request, position && { occurredAt: position[0], key: position[1] })
    const { rows, nextCursor } = pageOf(found, request.limit, (last) => [last.occurredAt, last.key])
    return { events: await this.withRemaining(rows), nextCursor }
  }

  private async find(request: Request, after: EventQuery["after"]): Promise<StoredEvent[]> {
    const { options, log, database } = this.context
    const { subject, key, meter, from = ALL_TIME.from, to = ALL_TIME.to, limit } = request
    if (key !== undefined) {
      const found = await findByAnyKey(this.context, subject, key)
      return found
        .filter((event) => !after || byPosition(event, after) < 0)
        .sort((left, right) => byPosition(right, left))
    }
    const selection = selectionOf(options, { ...request, meter: meter!, from, to })
    return log.list(database.reads, {
      ...selection,
      after,
      limit: limit + 1,
      withMetadata: true,
      newestFirst: true,
    })
  }

  /** A correction has the instant of its event, so each look-up reads one millisecond of the log. */
  private async withRemaining(events: StoredEvent[]): Promise<FoundEvent[]> {
    if (events.length === 0) return []
    const { log, database } = this.context
    const selections = events.map(({ meter, subject, occurredAt, key }) => ({
      ...allOf(meter, subject),
      from: occurredAt,
      to: occurredAt + 1,
      match: { [CORRECTION_OF]: key },
    }))
    const corrections = await log.measure(database.reads, selections, { fromRows: true })
    return events.map((event, index) => {
      const { total, eventCount } = corrections[index]
      return { ...toUsageEvent(event), remaining: eventCount === 0 ? null : event.quantity + Number(total) }
    })
  }
}
