import { FoundEventPage, searchEventsSchema } from "../../../../../contracts/event-search"
import { adminRoute } from "../../../../../http/route"

export const AUTHENTICATE = false

export const GET = adminRoute({
  name: "searchEvents",
  summary: "List a subject's events, newest first, or find them by any key",
  permission: "read",
  query: searchEventsSchema,
  answer: FoundEventPage,
  handle: ({ usage, query }) => usage.searchEvents(query),
})
