export { UsageClient } from "./client"
export type { UsageClientOptions } from "./client"
export { UndeliveredEventsError } from "./queue"
export { UsageClientError } from "./transport"

export type { UsageEventInput } from "../core/event"
export type { SubjectOverview } from "../core/requests/periods"
export type {
  CheckQuotaInput,
  ConsumeInput,
  QuotaDecision,
  QuotaState,
  Reservation,
  ReserveInput,
  SettleInput,
  Settlement,
} from "../core/requests/quotas"
export type {
  AggregateInput,
  Breakdown,
  BreakdownInput,
  EventPage,
  ListEventsInput,
  UsageEvent,
  UsageSnapshot,
} from "../core/requests/reading"
export type { RecordResult } from "../core/requests/recording"
