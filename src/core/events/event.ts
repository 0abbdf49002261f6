import { randomUUID } from "node:crypto"
import { z } from "zod"
import { UsageError } from "../errors"
import * as input from "../input"
import { canonicalJson, isPlainObject } from "../json"
import { keyOf } from "./key"
import { DAY_MS, iso } from "../time"

/** The property by which a correction names the event that it takes back. */
export const CORRECTION_OF = "correction_of"

export const eventFields = {
  meter: input.name,
  subject: input.name,
  quantity: input.quantity,
  occurredAt: input.instant.nullish(),
  source: input.name.nullish(),
  idempotencyKey: input.name.nullish(),
  key: input.eventKey.nullish(),
  properties: input.jsonText(input.MAX_PROPERTIES_BYTES).nullish(),
  metadata: input.jsonText(input.MAX_METADATA_BYTES).nullish(),
}

// Compiled, because every event goes through it.
export const eventSchema = z.compile(input.inputObject(eventFields))

export type UsageEventInput = z.input<typeof eventSchema>
export type ParsedEvent = z.output<typeof eventSchema>

/** What the digest covers, and whose it is. Instants are milliseconds; absent text is the empty string. */
export type EventFacts = {
  key: string
  meter: string
  subject: string
  quantity: number
  occurredAt: number
  source: string
  properties: string
}

/** An event in its final form, as the journal, the buffer and the sinks take it. */
export type KeyedEvent = EventFacts & {
  metadata: string
  /** When `record` took it: an erasure also covers what was queued before it. */
  acceptedAt: number
}

export type AppendStatus = "written" | "duplicate" | "conflict"

export type Call = { now: number; idempotencyKey?: string | null }

const processNonce = randomUUID()
let uniqueEvents = 0

function keyFor(event: ParsedEvent, position: number, call: Call): string {
  const { meter, subject, occurredAt } = event
  if (event.key) return event.key
  if (event.idempotencyKey) return keyOf("explicit", meter, subject, event.idempotencyKey)
  if (occurredAt != null) {
    return keyOf(
      "derived",
      meter,
      subject,
      iso(occurredAt),
      event.quantity,
      event.source ?? "",
      event.properties || "null",
    )
  }
  if (call.idempotencyKey) return keyOf("call", meter, subject, call.idempotencyKey, position)
  return keyOf("unique", meter, subject, processNonce, uniqueEvents++)
}

export function hasIdentity(event: ParsedEvent, call: Call): boolean {
  return Boolean(event.key || event.idempotencyKey || call.idempotencyKey) || event.occurredAt != null
}

export function toKeyedEvent(event: ParsedEvent, position: number, call: Call): KeyedEvent {
  return {
    key: keyFor(event, position, call),
    meter: event.meter,
    subject: event.subject,
    // Adding zero turns -0 into 0.
    quantity: event.quantity + 0,
    occurredAt: event.occurredAt ?? call.now,
    source: event.source ?? "",
    properties: event.properties ?? "",
    metadata: event.metadata ?? "",
    acceptedAt: call.now,
  }
}

/** `correct` adds a property to the original's, which may already be at the limit, and its export must import. */
function parseExportedCorrection(value: unknown, path: string): ParsedEvent | null {
  if (!isPlainObject(value) || !value.key || !isPlainObject(value.properties)) return null
  const { [CORRECTION_OF]: original, ...properties } = value.properties
  if (!input.eventKey.safeParse(original).success) return null
  const event = input.parse(eventSchema, { ...value, properties }, path)
  return { ...event, properties: canonicalJson(value.properties) }
}

/** The one validation of an event, wherever it comes from. Errors name the field under `path`. */
export function parseEvent(value: unknown, path: string, now: number): ParsedEvent {
  const event = parseExportedCorrection(value, path) ?? input.parse(eventSchema, value, path)
  if (event.occurredAt != null && event.occurredAt > now + DAY_MS) {
    throw new UsageError("invalid_data", `${path}.occurredAt: is more than 24 hours ahead`)
  }
  if (event.key && event.idempotencyKey) {
    throw new UsageError("invalid_data", `${path}.key: give a key or an idempotencyKey, not both`)
  }
  return event
}

/** The status of `event` when its key is already taken by `first`. */
export function repeatStatus(
  event: Pick<EventFacts, "meter" | "subject" | "quantity" | "properties">,
  first: Pick<EventFacts, "meter" | "subject" | "quantity" | "properties">,
): "duplicate" | "conflict" {
  const same =
    event.quantity === first.quantity &&
    event.properties === first.properties &&
    event.subject === first.subject &&
    event.meter === first.meter
  return same ? "duplicate" : "conflict"
}
