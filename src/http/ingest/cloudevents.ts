import type { IncomingHttpHeaders } from "node:http"
import { z } from "zod"
import { UsageError } from "../../core/errors"
import { cloudEventKey } from "../../core/events/key"
import * as input from "../../core/input"
import { isPlainObject, MAX_DEPTH, valueAt } from "../../core/json"
import type { JsonObject } from "../../core/json"
import { meterOptions } from "../../modules/usage/options"
import type { MeterOptions, UsageOptions } from "../../modules/usage/options"
import { parseJson } from "../body"
import { inProducersTerms, letOthersRun, SLICE } from "./batch"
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
      .meta({ type: "object", description: "The quantity, and the event's properties" })
      .nullish(),
    data_base64: z.null("is not supported: data must be a JSON object").optional(),
  },
  "must be a CloudEvent, which is a JSON object",
)

const ATTRIBUTES = ["specversion", "id", "source", "type", "subject", "time"]

const ATTRIBUTE_OF_FIELD = new Map([
  ["meter", "type"],
  ["occurredAt", "time"],
  ["properties", "data"],
])

/** Some producers send every number as text. A longer run of digits is an id. */
const NUMBER_AS_TEXT = /^-?\d{1,15}(\.\d+)?$/

function holdsNumber(value: unknown, depth = 0): boolean {
  if (typeof value === "string") return NUMBER_AS_TEXT.test(value)
  if (typeof value !== "object" || value === null) return typeof value === "number"
  const isReadable = depth < MAX_DEPTH && (isPlainObject(value) || Array.isArray(value))
  return isReadable && Object.values(value).some((inner) => holdsNumber(inner, depth + 1))
}

/** The field of `data` that holds the quantity, or null when the event counts as 1. */
function quantityField(
  { quantity, aggregation }: MeterOptions,
  data: JsonObject,
  path: string,
): string | null {
  if (quantity !== undefined) return quantity === 1 ? null : quantity
  if (Object.hasOwn(data, "quantity")) return "quantity"
  // A unique meter counts distinct values, whatever the quantities are.
  const numeric =
    aggregation === "unique" ? undefined : Object.keys(data).find((key) => holdsNumber(data[key]))
  if (numeric === undefined) return null
  const remedy =
    'set the meter\'s option quantity to the field that holds it, such as "tokens", or to 1 to count events'
  throw new UsageError(
    "invalid_data",
    `${path}.data: has no quantity, but a number in ${JSON.stringify(numeric.slice(0, 80))}: ${remedy}`,
  )
}

function toUsageEvent(
  value: unknown,
  options: UsageOptions,
  path: string,
): { event: JsonObject; field: string | null } {
  const { id, source, type, subject, time, data } = input.parse(cloudEventSchema, value, path)
  const properties = { ...data }
  const field = quantityField(meterOptions(options, type.trim()), properties, path)
  const quantity = field === null ? 1 : valueAt(data, field)
  if (field !== null) delete properties[field]
  const event = {
    meter: type,
    subject,
    quantity: typeof quantity === "string" && /^-?\d+$/.test(quantity) ? Number(quantity) : quantity,
    occurredAt: time,
    // Shortening it merges nothing: the whole source is in the identity.
    source: source.length > input.MAX_NAME_LENGTH ? shortened(source) : source,
    idempotencyKey: cloudEventKey(source, id),
    properties,
  }
  return { event, field }
}

function shortened(source: string): string {
  return [...source.slice(0, 2 * input.MAX_NAME_LENGTH)].slice(0, input.MAX_NAME_LENGTH).join("")
}

/** Turns a batch's CloudEvents into ours. Under a plain JSON type, a CloudEvent is known by its `specversion`. */
export async function convertCloudEvents(batch: Batch, options: UsageOptions): Promise<Batch> {
  const events = [...batch.events]
  const quantityFields = new Map<number, string | null>()
  try {
    for (const [index, value] of batch.events.entries()) {
      if (!batch.onlyCloudEvents && !(isPlainObject(value) && "specversion" in value)) continue
      const { event, field } = toUsageEvent(value, options, `events[${index}]`)
      events[index] = event
      if (quantityFields.set(index, field).size % SLICE === 0) await letOthersRun()
    }
  } catch (error) {
    throw inProducersTerms(error, batch)
  }
  const attributeOf = (index: number, field: string): string =>
    field === "quantity" ? `data.${quantityFields.get(index)}` : (ATTRIBUTE_OF_FIELD.get(field) ?? field)
  return {
    events,
    nameOf: (index, field) =>
      batch.nameOf(index, field && quantityFields.has(index) ? attributeOf(index, field) : field),
  }
}

function single(event: unknown): Batch {
  return { events: [event], onlyCloudEvents: true, nameOf: (_, field = "body") => field }
}

export function readStructuredEvent(body: string): Batch {
  return single(parseJson(body, "body"))
}

export function readEventBatch(body: string): Batch {
  const events = parseJson(body, "body")
  if (!Array.isArray(events)) throw new UsageError("invalid_data", "body: must be an array of CloudEvents")
  return {
    events,
    onlyCloudEvents: true,
    nameOf: (index, field) => `events[${index}]${field ? `.${field}` : ""}`,
  }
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
  return single(event)
}
