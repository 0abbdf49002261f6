import type { IncomingHttpHeaders } from "node:http"
import { z } from "zod"
import { UsageError } from "../../core/errors"
import { cloudEventKey } from "../../core/events/key"
import * as input from "../../core/input"
import { isPlainObject } from "../../core/json"
import type { JsonObject } from "../../core/json"
import { parseJson } from "../body"
import { letOthersRun, refuseOver, SLICE } from "./batch"
import type { Batch } from "./batch"

const text = z
  .string({ error: (issue) => (issue.input == null ? "is required" : "must be a string") })
  .min(1, "must not be empty")

/** Only the envelope: `record` validates what is taken out of it. Extension attributes are dropped. */
export const cloudEventSchema = z.object(
  {
    specversion: z.literal("1.0", 'must be "1.0"'),
    id: text,
    source: text,
    type: text.describe("The meter"),
    subject: text,
    time: text.meta({ format: "date-time" }).nullish(),
    data: z
      .custom<JsonObject>(isPlainObject, "must be a JSON object")
      .meta({ type: "object", description: "`quantity` (default 1), and the event's properties" })
      .nullish(),
    data_base64: z.null("is not supported: data must be a JSON object").optional(),
  },
  "must be a CloudEvent, which is a JSON object",
)

const ATTRIBUTES = ["specversion", "id", "source", "type", "subject", "time"]

const ATTRIBUTE_OF_FIELD = new Map([
  ["meter", "type"],
  ["occurredAt", "time"],
  ["quantity", "data.quantity"],
  ["properties", "data"],
])
const attributeOf = (field: string): string => ATTRIBUTE_OF_FIELD.get(field) ?? field

function toUsageEvent(value: unknown, path = ""): JsonObject {
  const { id, source, type, subject, time, data } = input.parse(cloudEventSchema, value, path)
  const { quantity = 1, ...properties } = data ?? {}
  return {
    meter: type,
    subject,
    quantity,
    occurredAt: time,
    // Shortening it merges nothing: the whole source is in the identity.
    source: source.length > input.MAX_NAME_LENGTH ? shortened(source) : source,
    idempotencyKey: cloudEventKey(source, id),
    properties,
  }
}

function shortened(source: string): string {
  return [...source.slice(0, 2 * input.MAX_NAME_LENGTH)].slice(0, input.MAX_NAME_LENGTH).join("")
}

export function readStructuredEvent(body: string): Batch {
  return {
    events: [toUsageEvent(parseJson(body, "body"))],
    nameOf: (_, field = "body") => attributeOf(field),
  }
}

export async function readEventBatch(body: string, maxEvents: number): Promise<Batch> {
  const list = parseJson(body, "body")
  if (!Array.isArray(list)) throw new UsageError("invalid_data", "body: must be an array of CloudEvents")
  refuseOver(maxEvents, list.length)
  const events: JsonObject[] = []
  for (const [index, value] of list.entries()) {
    if (index % SLICE === SLICE - 1) await letOthersRun()
    events.push(toUsageEvent(value, `events[${index}]`))
  }
  return { events, nameOf: (index, field) => `events[${index}]${field ? `.${attributeOf(field)}` : ""}` }
}

/** As the HTTP binding has it: quotes are taken off, then percent-encoded UTF-8 is decoded once. */
function decodeHeader(name: string, value: string): string {
  const refusal = (): UsageError =>
    new UsageError("invalid_data", `${name}: must be ASCII, with other characters as percent-encoded UTF-8`)
  if (/[^\t -~]/.test(value)) throw refusal()
  const unquoted = /^".*"$/.test(value) ? value.slice(1, -1).replace(/\\(.)/g, "$1") : value
  try {
    return unquoted.replace(/(%[0-9a-f]{2})+/gi, decodeURIComponent)
  } catch {
    throw refusal()
  }
}

export function readBinaryEvent(headers: IncomingHttpHeaders, body: string): Batch {
  const event: JsonObject = { data: body === "" ? undefined : parseJson(body, "data") }
  for (const attribute of ATTRIBUTES) {
    const value = headers[`ce-${attribute}`]
    if (typeof value === "string") event[attribute] = decodeHeader(`ce-${attribute}`, value)
  }
  return { events: [toUsageEvent(event)], nameOf: (_, field = "body") => attributeOf(field) }
}
