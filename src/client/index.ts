export { UsageClient } from "./client"
export type { UsageClientOptions } from "./client"
export { UndeliveredEventsError } from "./queue"
export { UsageClientError } from "./transport"

export type { UsageEventInput } from "../core/events/event"
export type { Balance, Credit, GetBalanceInput } from "../contracts/credits"
export type { SubjectOverview } from "../contracts/periods"
export type {
  CheckQuotaInput,
  ConsumeInput,
  QuotaDecision,
  QuotaState,
  Reservation,
  ReserveInput,
  SettleInput,
  Settlement,
} from "../contracts/quotas"
export type {
  AggregateInput,
  Breakdown,
  BreakdownInput,
  EventPage,
  ListEventsInput,
  UsageEvent,
  UsageSnapshot,
} from "../contracts/reading"
export type { RecordResult } from "../contracts/recording"
