import { z } from "zod"
import { decodeCursor, pageOf } from "../../../contracts/paging"
import * as Reading from "../../../contracts/reading"
import { bucketEdges } from "../../../core/calendar"
import { snapshotFacts } from "../../../core/digests/digest"
import { UsageError } from "../../../core/errors"
import { keyOf } from "../../../core/events/key"
import { matches } from "../../../core/events/selection"
import { eventKey, parse } from "../../../core/input"
import { canonicalJson, parseStored } from "../../../core/json"
import { exactNumber } from "../../../core/numbers"
import { contains, iso } from "../../../core/time"
import type { Context } from "../context"
import { checkBalances } from "../credits/check"
import { subjectBatches } from "../database/subjects"
import type { CatchUp } from "../ingest/catch-up"
import { selectionOf } from "../log/selection"
import type { EventQuery, StoredEvent } from "../log/sink"
import { EVENTS_READ_AT_ONCE, listForPage, pageLength } from "./event-pages"

const WRONG_HOURS_LISTED = 100

const byText = (left: string, right: string): number => (left < right ? -1 : left > right ? 1 : 0)

type Position = NonNullable<EventQuery["after"]>

export const eventPosition = z.tuple([z.int(), eventKey])

export const byPosition = (left: Position, right: Position): number =>
  left.occurredAt - right.occurredAt || byText(left.key, right.key)

export class Reader {
  constructor(
    private readonly context: Context,
    private readonly catchUp: CatchUp,
  ) {}

  async aggregate(input: unknown): Promise<Reading.UsageSnapshot> {
    const { options, log, database } = this.context
    const selection = selectionOf(options, parse(Reading.aggregateSchema, input))
    const measure = await this.catchUp.readCurrent(selection, async () => {
      const asked = [{ ...selection, withoutHours: true }]
      return (await log.measure(database.reads, asked, { fromRows: false }))[0]
    })
    const sink = await log.sinkOf(database.reads, selection.meter)
    return { ...snapshotFacts(selection, measure), sink, computedAt: iso(Date.now()) }
  }

  async listEvents(input: unknown): Promise<Reading.EventPage> {
    const { options } = this.context
    const request = parse(Reading.listEventsSchema, input)
    const position = decodeCursor(eventPosition, request.cursor)
    const query: EventQuery = {
      ...selectionOf(options, request),
      after: position && { occurredAt: position[0], key: position[1] },
      limit: request.limit,
      withMetadata: true,
    }
    await this.catchUp.beforeRead(query)
    const found = request.idempotencyKey
      ? await this.findByIdempotencyKey(query, request.idempotencyKey)
      : await listForPage(this.context, query)
    const { rows, nextCursor } = pageOf(found, pageLength(found, request.limit), (last) => [
      last.occurredAt,
      last.key,
    ])
    return { events: rows.map(toUsageEvent), nextCursor }
  }

  async breakdown(input: unknown): Promise<Reading.Breakdown> {
    const { options, log, database } = this.context
    const request = parse(Reading.breakdownSchema, input)
    const groupBy = [request.groupBy ?? []].flat()
    const named = groupBy.filter((name) => name !== "subject" && name !== "source")
    const edges = bucketEdges(request, request.interval, request.timeZone)
    await this.catchUp.beforeRead(request)
    const cells = await log.breakdown(database.reads, {
      ...selectionOf(options, request),
      edges,
      bySubject: groupBy.includes("subject"),
      bySource: groupBy.includes("source"),
      byProperties: named.map((name) => name.replace(/^properties\.(?=.)/, "")),
      limit: Reading.MAX_BREAKDOWN_ROWS + 1,
    })
    if (cells.length > Reading.MAX_BREAKDOWN_ROWS) {
      const advice = "Use a shorter window, a longer interval or fewer groups."
      throw new UsageError(
        "too_large",
        `The breakdown has more than ${Reading.MAX_BREAKDOWN_ROWS} rows. ${advice}`,
      )
    }
    if (groupBy.includes("source") && cells.some(({ source }) => source === undefined)) {
      throw new UsageError("not_allowed", `The sink of "${request.meter}" cannot group by source.`)
    }
    const instants = edges.map(iso)
    const rows = cells.map(({ bucket, subject, source, values, total, eventCount, integral }) => {
      const entries = groupBy.map((name) => [
        name,
        name === "subject" ? subject : name === "source" ? source || null : values[named.indexOf(name)],
      ])
      const row = {
        from: instants[bucket],
        to: instants[bucket + 1],
        group: entries.length > 0 ? Object.fromEntries(entries) : null,
        total: exactNumber(total, `A total of "${request.meter}"`),
        eventCount,
        ...(integral !== undefined && { integral: String(integral) }),
      }
      return { row, order: row.from + canonicalJson(entries.map(([, value]) => value)) }
    })
    return { rows: rows.sort((left, right) => byText(left.order, right.order)).map(({ row }) => row) }
  }

  async checkRollups(input: unknown): Promise<Reading.RollupCheck> {
    const { log, database } = this.context
    const { subject, repair } = parse(Reading.checkRollupsSchema, input)
    await this.catchUp.beforeRead()
    const check: Reading.RollupCheck = {
      subjectsChecked: 0,
      wrongHours: 0,
      wrong: [],
      wrongBalances: [],
      repaired: false,
    }
    for await (const subjects of subjectBatches(database.reads, subject ?? null, 100)) {
      check.subjectsChecked += subjects.length
      const wrong = (await log.checkRollups?.(database.reads, subjects, repair)) ?? []
      check.wrongHours += wrong.length
      check.wrong.push(...wrong.slice(0, WRONG_HOURS_LISTED - check.wrong.length))
      check.wrongBalances.push(...(await checkBalances(database.writes, subjects, repair)))
    }
    return { ...check, repaired: repair && check.wrongHours + check.wrongBalances.length > 0 }
  }

  /** The idempotency key itself is not stored: it is found by the key that it gives for each subject. */
  private async findByIdempotencyKey(query: EventQuery, idempotencyKey: string): Promise<StoredEvent[]> {
    const { log, database } = this.context
    const { meter } = query
    const isWanted = (event: StoredEvent): boolean =>
      contains(query, event.occurredAt) &&
      matches(parseStored(event.properties), query.match ?? {}) &&
      (!query.after || byPosition(event, query.after) > 0)
    const found: StoredEvent[] = []
    for await (const subjects of subjectBatches(database.reads, query.subject, EVENTS_READ_AT_ONCE)) {
      const wanted = subjects.map((subject) => ({
        meter,
        key: keyOf("explicit", meter, subject, idempotencyKey),
      }))
      found.push(...(await log.findOnMeters(database.reads, wanted)).values().filter(isWanted))
      // Only the page so far is kept, and the one event that shows that there are more.
      found.splice(pageLength(found.sort(byPosition), query.limit) + 1)
    }
    return found
  }
}

export function toUsageEvent(event: StoredEvent): Reading.UsageEvent {
  return {
    key: event.key,
    meter: event.meter,
    subject: event.subject,
    quantity: event.quantity,
    occurredAt: iso(event.occurredAt),
    recordedAt: iso(event.recordedAt),
    source: event.source || null,
    properties: parseStored(event.properties),
    metadata: parseStored(event.metadata),
  }
}
