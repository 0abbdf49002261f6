import type { MedusaRequest, MedusaResponse } from "@medusajs/framework/http"
import { z } from "zod"
import type { UsageEventInput } from "../../core/events/event"
import * as input from "../../core/input"
import type { RecordResult } from "../../contracts/recording"
import type { RouteContext } from "../route"
import { checkEventRights } from "../auth/event-rights"
import { JSON_TYPE, mediaTypeOf, readText, unsupportedType } from "../body"
import { idempotencyKeyOf } from "../idempotency"
import { inProducersTerms, letOthersRun, refuseOver, SLICE } from "./batch"
import type { Batch } from "./batch"
import { convertCloudEvents, readBinaryEvent, readEventBatch, readStructuredEvent } from "./cloudevents"
import { readJsonEvents, readNdjsonEvents } from "./json-events"

export const ingestQuerySchema = input.inputObject({
  wait: z.boolean("must be true or false").optional().describe("Answer only once the events are committed"),
})

const READERS = new Map<string, (body: string, maxEvents: number) => Batch | Promise<Batch>>([
  [JSON_TYPE, readJsonEvents],
  ["application/x-ndjson", readNdjsonEvents],
  ["application/ndjson", readNdjsonEvents],
  ["application/cloudevents+json", readStructuredEvent],
  ["application/cloudevents-batch+json", readEventBatch],
])

async function readBatch(req: MedusaRequest, res: MedusaResponse, maxEvents: number): Promise<Batch> {
  const type = mediaTypeOf(req)
  if (req.headers["ce-specversion"] && !type.startsWith("application/cloudevents")) {
    const body = await readText(req, res)
    if (body !== "" && !/[/+]json$/.test(type))
      throw unsupportedType(`${JSON_TYPE}: data must be a JSON object`)
    return readBinaryEvent(req.headers, body)
  }
  const read = READERS.get(type)
  if (!read) throw unsupportedType(`one of ${[...READERS.keys()].join(", ")}`)
  return read(await readText(req, res), maxEvents)
}

export async function recordFromRequest({ usage, query, req, res }: RouteContext): Promise<RecordResult> {
  const { wait } = input.parse(ingestQuerySchema, query)
  const idempotencyKey = idempotencyKeyOf(req)
  const sent = await readBatch(req, res, usage.options.maxEventsPerCall)
  refuseOver(usage.options.maxEventsPerCall, sent.events.length)
  const batch = await convertCloudEvents(sent, usage.options)
  if (batch.events.length > SLICE) await letOthersRun()
  try {
    await checkEventRights(req, res, batch.events)
    return await usage.record(batch.events as UsageEventInput[], { wait, idempotencyKey })
  } catch (error) {
    throw inProducersTerms(error, batch)
  }
}
