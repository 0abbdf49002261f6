import { listEventsSchema } from "../../../../contracts/reading"
import { adminRoute } from "../../../../http/admin-route"
import { ingestQuerySchema, recordFromRequest } from "../../../../http/ingest/record"

export const AUTHENTICATE = false

export const GET = adminRoute(
  { name: "listEvents", summary: "List events", permission: "read", query: listEventsSchema },
  ({ usage, query }) => usage.listEvents(query),
)

export const POST = adminRoute(
  {
    name: "record",
    summary: "Record events",
    permission: "create",
    query: ingestQuerySchema,
    readsOwnBody: true,
    status: 202,
  },
  recordFromRequest,
)
