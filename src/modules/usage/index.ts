import { Module } from "@medusajs/framework/utils"
import { USAGE_MODULE } from "./options"
import { connectionLoader, containerLoader, ledgerLoader } from "./loaders"
import { UsageModuleService } from "./service"

export { USAGE_MODULE }
export { UsageEvents } from "./notices/events"
export { meterTable } from "./ingest/meter-table"
export { usageLinkable } from "./models/graph"
export { UsageModuleService }
export { UsageError } from "../../core/errors"
export { majorUnits } from "../../core/money"
export { RejectedDataError } from "./log/sink"
export { ExternalSink } from "./log/external/external-sink"

export type { MeterTableInput } from "./ingest/meter-table"
export type { CustomerOfSubject, SubjectOfCustomer, UsagePluginOptions } from "./options"
export type { Sql } from "./database/sql"
export type * from "./log/sink"
export type * from "./log/external/event-store"
export type * from "../../contracts/credits"
export type * from "../../contracts/moves"
export type { UsageEventInput } from "../../core/events/event"
export type { Line, UsageLine } from "../../core/rating/rating"
export type { PeriodResult } from "../../core/rating/result"
export type { Terms, TermsInput } from "../../core/rating/terms"
export type * from "../../contracts/overview"
export type * from "../../contracts/periods"
export type * from "../../contracts/plan-changes"
export type * from "../../contracts/finance"
export type * from "../../contracts/graph"
export type * from "../../contracts/limits"
export type * from "../../contracts/orders"
export type * from "../../contracts/plans"
export type * from "../../contracts/producers"
export type * from "../../contracts/quotas"
export type * from "../../contracts/reading"
export type * from "../../contracts/recording"
export type * from "../../contracts/status"
export type * from "../../contracts/storefront"

export default Module(USAGE_MODULE, {
  service: UsageModuleService,
  loaders: [connectionLoader, containerLoader, ledgerLoader],
})
