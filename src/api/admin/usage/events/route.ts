import { EventPage, listEventsSchema } from "../../../../contracts/reading"
import { RecordResult } from "../../../../contracts/recording"
import { adminRoute } from "../../../../http/route"
import { ingestQuerySchema, recordFromRequest } from "../../../../http/ingest/record"

export const AUTHENTICATE = false

export const GET = adminRoute({
  name: "listEvents",
  summary: "List events",
  permission: "read",
  query: listEventsSchema,
  answer: EventPage,
  handle: ({ usage, query }) => usage.listEvents(query),
})

export const POST = adminRoute({
  name: "record",
  summary: "Record events",
  permission: "create",
  producers: "record",
  query: ingestQuerySchema,
  readsOwnBody: true,
  status: 202,
  answer: RecordResult,
  handle: recordFromRequest,
})
