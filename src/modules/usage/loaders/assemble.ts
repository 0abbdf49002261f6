import type { EntityManager } from "@medusajs/framework/mikro-orm/postgresql"
import type { IEventBusModuleService, Logger } from "@medusajs/framework/types"
import { Audit } from "../billing/audit"
import { BillingJob } from "../billing/billing-job"
import { ChangePreviews } from "../billing/change-preview"
import { Closing } from "../billing/closing"
import { Invoicing } from "../billing/invoicing"
import { Periods } from "../billing/periods"
import { UncoveredUsage } from "../billing/uncovered"
import type { Context } from "../context"
import { Credits } from "../credits/credits"
import { Database } from "../database/database"
import type { Pool } from "../database/driver"
import { Erasure } from "../erasure/erasure"
import { CatchUp } from "../ingest/catch-up"
import { Corrections } from "../ingest/corrections"
import { Recorder } from "../ingest/recorder"
import type { Sinks } from "../log/external/load-sinks"
import { Mover } from "../log/external/mover"
import { LogWriter } from "../log/log-writer"
import { Lifecycle } from "../maintenance/lifecycle"
import { Maintenance } from "../maintenance/maintenance"
import { registerMetrics } from "../maintenance/metrics"
import { Status } from "../maintenance/status"
import { ErrorLog } from "../notices/error-log"
import { Outbox } from "../notices/outbox"
import type { UsageOptions } from "../options"
import { Orders } from "../orders/orders"
import { Purchases } from "../orders/purchases"
import type { PlanCatalogue } from "../plans/catalogue"
import { ProducerKeys } from "../producers/producer-keys"
import { Grants } from "../quotas/grants"
import { LastSeen } from "../quotas/last-seen"
import { OwnLimits } from "../quotas/limits"
import { Purses } from "../quotas/purses"
import { Quotas } from "../quotas/quotas"
import { Settlements } from "../quotas/settlements"
import { ThresholdWatch } from "../quotas/thresholds"
import { CustomerView } from "../reports/customer"
import { Directory } from "../reports/directory"
import { EventSearch } from "../reports/event-search"
import { Finance } from "../reports/finance"
import { Graph } from "../reports/graph"
import { Overview } from "../reports/overview"
import { Reader } from "../reports/reader"
import { Subjects } from "../reports/subjects"
import { billsToCome } from "../subscriptions/bills-to-come"
import { PlanEditor } from "../subscriptions/plan-editor"
import { Subscriptions } from "../subscriptions/subscriptions"
import { createIngest, createLog } from "./storage"

export type ModuleDependencies = {
  manager: EntityManager
  usageSinks: Sinks
  usagePlans: PlanCatalogue
  logger?: Pick<Logger, "warn" | "info">
  event_bus?: Pick<IEventBusModuleService, "emit">
}

function createContext(dependencies: ModuleDependencies, options: UsageOptions): Context {
  const warn = (message: string): void => (dependencies.logger ?? console).warn(`medusa-usage: ${message}`)
  const info = (message: string): void => (dependencies.logger ?? console).info(`medusa-usage: ${message}`)
  const database = new Database(dependencies.manager.getKnex().client as Pool)
  const log = createLog(dependencies.usageSinks, options, database)
  const errors = new ErrorLog(warn)
  const outbox = new Outbox(database.writes, () => dependencies.event_bus, errors)
  const plans = dependencies.usagePlans
  return { options, database, log, writer: new LogWriter(log, warn), plans, outbox, errors, warn, info }
}

export type Parts = ReturnType<typeof assemble>

// eslint-disable-next-line @typescript-eslint/explicit-module-boundary-types -- It would repeat the list below.
export function assemble(dependencies: ModuleDependencies, options: UsageOptions) {
  const context = createContext(dependencies, options)
  const lastSeen = new LastSeen(context.plans)
  const purses = new Purses(context, lastSeen)
  const thresholds = new ThresholdWatch(context, purses)

  const ingest = createIngest(context)
  const { queue } = ingest
  const catchUp = new CatchUp(context, ingest)
  const maintenance = new Maintenance(context, ingest, catchUp, thresholds)
  const lifecycle = new Lifecycle(context, ingest, maintenance)
  const recorder = new Recorder(context, queue, lifecycle)
  const status = new Status(context, { ...ingest, recorder })
  registerMetrics(() => status.ofProcess())

  const periods = new Periods(context)
  const closing = new Closing(context, catchUp, periods)
  const reader = new Reader(context, catchUp)
  const subjects = new Subjects(context, closing, catchUp, purses)
  return {
    lifecycle,
    maintenance,
    status,
    recorder,
    corrections: new Corrections(context, catchUp),
    reader,
    periods,
    closing,
    audit: new Audit(context, catchUp),
    invoicing: new Invoicing(context),
    orders: new Orders(context, billsToCome),
    purchases: new Purchases(context),
    graph: new Graph(context),
    uncovered: new UncoveredUsage(context, catchUp),
    subscriptions: new Subscriptions(context, (pair) => thresholds.add(pair)),
    subjects,
    changePreviews: new ChangePreviews(context, catchUp),
    billing: new BillingJob(context, catchUp),
    quotas: new Quotas(context, queue, lastSeen, purses, lifecycle),
    settlements: new Settlements(context, recorder, queue, lastSeen),
    planEditor: new PlanEditor(context),
    limits: new OwnLimits(context, thresholds),
    credits: new Credits(context, catchUp),
    grants: new Grants(context, catchUp),
    producerKeys: new ProducerKeys(context),
    finance: new Finance(context, closing),
    overview: new Overview(context, catchUp),
    eventSearch: new EventSearch(context, catchUp),
    directory: new Directory(context, catchUp),
    customerView: new CustomerView(context, subjects, reader),
    mover: new Mover(context, dependencies.usageSinks),
    erasure: new Erasure(context, catchUp, lastSeen, thresholds),
  }
}
