import { Module } from "@medusajs/framework/utils"
import { USAGE_MODULE } from "./constants"
import { connectionLoader, sinksLoader } from "./loaders"
import { UsageModuleService } from "./service"

export { USAGE_MODULE, UsageEvents } from "./constants"
export { meterTable } from "./quotas/meter-table"
export { UsageModuleService }
export { UsageError } from "../../core/errors"
export { majorUnits } from "../../core/money"
export { RejectedDataError } from "./sink"
export { ExternalSink } from "./sink/external"

export type { MeterTableInput } from "./quotas/meter-table"
export type { UsagePluginOptions } from "./options"
export type * from "./sink"
export type * from "./sink/event-store"
export type * from "../../core/requests/moves"
export type { UsageEventInput } from "../../core/event"
export type { Line, UsageLine } from "../../core/rating"
export type { PeriodResult } from "../../core/result"
export type { Terms, TermsInput } from "../../core/terms"
export type * from "../../core/requests/periods"
export type * from "../../core/requests/quotas"
export type * from "../../core/requests/reading"
export type * from "../../core/requests/recording"
export type * from "../../core/requests/status"

export default Module(USAGE_MODULE, { service: UsageModuleService, loaders: [connectionLoader, sinksLoader] })
