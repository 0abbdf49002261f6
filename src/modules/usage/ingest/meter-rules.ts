import { UsageError } from "../../../core/errors"
import { CORRECTION_OF } from "../../../core/events/event"
import type { EventFacts, KeyedEvent, ParsedEvent } from "../../../core/events/event"
import { eventKey } from "../../../core/input"
import { canonicalJson, parseStored } from "../../../core/json"
import { pricedProperties } from "../../../core/rating/terms"
import { ALL_TIME, contains } from "../../../core/time"
import type { Context } from "../context"
import { meterOptions } from "../options"
import type { UsageOptions } from "../options"
import { coverageOf, isSumAt } from "../subscriptions/coverage"
import type { EventQueue } from "./flusher"

type Negative = { event: KeyedEvent; index: number }
type Negatives = { events: KeyedEvent[]; negatives: Negative[] }

const NOT_THE_ORIGINALS = "must be that of the event that this one corrects. Or use correct({ key })."

const notASum = (meter: string): string =>
  `"${meter}" is not a sum, so an event on it is taken back with correct({ key })`

function refuse(path: string, field: string, reason: string): never {
  throw new UsageError("invalid_data", `${path && `${path}.`}${field}: ${reason}`)
}

function isCorrection(event: ParsedEvent): boolean {
  const { properties } = event
  return Boolean(properties?.includes(CORRECTION_OF)) && CORRECTION_OF in parseStored(properties!)!
}

/** An exported correction comes back with its key, also on a meter that is not a sum. */
function isImportedCorrection(event: ParsedEvent): boolean {
  return Boolean(event.key) && isCorrection(event)
}

/** Refuses what the meter's aggregation could not total rightly. */
export function checkAggregation(options: UsageOptions, event: ParsedEvent, path: string): void {
  // Dated now, it would be refunded in the wrong period, and `correct` would not see it and refund it again.
  if (event.quantity < 0 && event.occurredAt == null && isCorrection(event)) {
    refuse(path, "occurredAt", NOT_THE_ORIGINALS)
  }
  const { aggregation, property } = meterOptions(options, event.meter)
  if (aggregation === "sum" || isImportedCorrection(event)) return
  const properties = parseStored(event.properties ?? "") ?? {}
  if (event.quantity < 0 || CORRECTION_OF in properties) {
    refuse(path, "quantity", notASum(event.meter))
  }
  if (
    property !== undefined &&
    !event.key &&
    (!Object.hasOwn(properties, property) || properties[property] === null)
  ) {
    refuse(path, "properties", `must hold "${property}", whose distinct values "${event.meter}" counts`)
  }
}

/** A correction of a zero is a zero, and still takes its original out of a total that is not a sum. */
export function isNegativeOrCorrection(event: ParsedEvent): boolean {
  return event.quantity < 0 || isCorrection(event)
}

/** Refuses the events of a call that would take usage back in the wrong place, or at the wrong rate. */
export async function checkNegatives(context: Context, queue: EventQueue, call: Negatives): Promise<void> {
  const { database, options, plans } = context
  const { negatives } = call
  const originals = await checkOriginals(context, queue, call)
  const { allTerms } = await plans.read(database.checks)
  const subjects = [...new Set(negatives.map(({ event }) => event.subject))]
  const from = negatives.reduce((earliest, { event }) => Math.min(earliest, event.occurredAt), ALL_TIME.to)
  const covered = await coverageOf(database.checks, subjects, { from, to: ALL_TIME.to })
  const bySubject = new Map(subjects.map((subject, index) => [subject, covered[index]]))
  for (const { event, index } of negatives) {
    const original = originals.get(event)
    // Where the meter is not a sum, a correction of any size takes its original out whole.
    const isWhole = original !== undefined && original.quantity + event.quantity === 0
    if (!isWhole && !isSumAt(options, bySubject.get(event.subject)!, event.meter, event.occurredAt))
      refuse(`events[${index}]`, "quantity", notASum(event.meter))
    if (original || event.quantity >= 0) continue

    // Without a property that its meter is priced by, it would refund at the wrong rate.
    const properties = parseStored(event.properties) ?? {}
    // Those of the event's period, and of the subscription that may yet open one over it.
    const own = bySubject
      .get(event.subject)!
      .filter((span) => contains(span, event.occurredAt) || span.to === ALL_TIME.to)
    const missing = [...allTerms, ...own.flatMap(({ terms }) => terms ?? [])]
      .flatMap((terms) => pricedProperties(terms, event.meter))
      .find((property) => !Object.hasOwn(properties, property))
    if (missing !== undefined) {
      const reason = `"${event.meter}" is priced by "${missing}", which this negative event lacks. Use correct({ key }).`
      refuse(`events[${index}]`, "properties", reason)
    }
  }
}

/**
 * Refuses a correction that is not beside its original. It would be refunded in the wrong place,
 * and `correct` would not see it and refund it again. Returns those that `correct` could have written,
 * each with its original.
 */
async function checkOriginals(
  { database, log }: Context,
  queue: EventQueue,
  { events, negatives }: Negatives,
): Promise<Map<KeyedEvent, EventFacts>> {
  const alike = new Map<KeyedEvent, EventFacts>()
  const corrections = negatives.flatMap((negative) => {
    const key = eventKey.safeParse(parseStored(negative.event.properties)?.[CORRECTION_OF]).data
    return key ? [{ ...negative, key }] : []
  })
  if (corrections.length === 0) return alike
  const wanted = corrections.map(({ event, key }) => ({ meter: event.meter, key }))
  for (const meter of new Set(wanted.map(({ meter }) => meter))) await queue.flush({ meter })
  // The first write of a key wins, and the log's came before any of this call's.
  const originals = new Map<string, EventFacts>(events.toReversed().map((event) => [event.key, event]))
  for (const [key, event] of await log.findOnMeters(database.checks, wanted)) originals.set(key, event)
  for (const { event, index, key } of corrections) {
    const path = `events[${index}]`
    const original = originals.get(key)
    if (!original) {
      const reason = "names no event. One that another process queued shows after its flush."
      refuse(path, "properties", `${CORRECTION_OF} ${reason}`)
    }
    const field = (["meter", "subject", "occurredAt"] as const).find((name) => event[name] !== original[name])
    if (field) refuse(path, field, NOT_THE_ORIGINALS)
    const copied = canonicalJson({ ...parseStored(original.properties), [CORRECTION_OF]: key })
    if (event.properties === copied && -event.quantity <= original.quantity) alike.set(event, original)
  }
  return alike
}
