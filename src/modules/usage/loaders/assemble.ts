import type { EntityManager } from "@medusajs/framework/mikro-orm/postgresql"
import type { IEventBusModuleService, Logger } from "@medusajs/framework/types"
import type { KeyedEvent } from "../../../core/events/event"
import type { Context } from "../context"
import { Database } from "../database/database"
import type { Pool } from "../database/driver"
import { Erasure } from "../erasure/erasure"
import { ErrorLog } from "../notices/error-log"
import { Corrections } from "../ingest/corrections"
import { Flushers } from "../ingest/flushers"
import { Journal } from "../ingest/journal"
import { LogWriter } from "../log/log-writer"
import type { WriteStatus } from "../log/log-writer"
import { Recorder } from "../ingest/recorder"
import { Replayer } from "../ingest/replay"
import { Lifecycle } from "../maintenance/lifecycle"
import { registerMetrics } from "../maintenance/metrics"
import { Mover } from "../log/external/mover"
import type { UsageOptions } from "../options"
import { Outbox } from "../notices/outbox"
import { CustomerView } from "../reports/customer"
import { Directory } from "../reports/directory"
import { Overview } from "../reports/overview"
import { Audit } from "../billing/audit"
import { BillingJob } from "../billing/billing-job"
import { Closing } from "../billing/closing"
import { Periods } from "../billing/periods"
import { Results } from "../billing/results"
import { Subjects } from "../reports/subjects"
import { Subscriptions } from "../subscriptions/subscriptions"
import { UncoveredUsage } from "../billing/uncovered"
import { Grants } from "../quotas/grants"
import { LastSeen } from "../quotas/last-seen"
import { Quotas } from "../quotas/quotas"
import { Settlements } from "../quotas/settlements"
import { ThresholdWatch } from "../quotas/thresholds"
import { Reader } from "../reports/reader"
import type { Sinks } from "../log/external/routed-log"
import { Status } from "../maintenance/status"
import { Upkeep } from "../maintenance/maintenance"

export type ModuleDependencies = {
  manager: EntityManager
  usageSinks: Sinks
  logger?: Pick<Logger, "warn">
  event_bus?: Pick<IEventBusModuleService, "emit">
}

export type Parts = {
  lifecycle: Lifecycle
  upkeep: Upkeep
  status: Status
  recorder: Recorder
  corrections: Corrections
  reader: Reader
  periods: Periods
  closing: Closing
  audit: Audit
  results: Results
  uncovered: UncoveredUsage
  subscriptions: Subscriptions
  subjects: Subjects
  billing: BillingJob
  quotas: Quotas
  settlements: Settlements
  grants: Grants
  erasure: Erasure
  mover: Mover
  overview: Overview
  directory: Directory
  customerView: CustomerView
}

function createContext(dependencies: ModuleDependencies, options: UsageOptions): Context {
  const warn = (message: string): void => (dependencies.logger ?? console).warn(`medusa-usage: ${message}`)
  const sinks = dependencies.usageSinks
  const database = new Database(dependencies.manager.getKnex().client as Pool)
  const errors = new ErrorLog(warn)
  const outbox = new Outbox(database.reads, () => dependencies.event_bus, errors)
  return { options, database, sinks, writer: new LogWriter(sinks, warn), outbox, errors, warn }
}

export function assemble(dependencies: ModuleDependencies, options: UsageOptions): Parts {
  const context = createContext(dependencies, options)
  const lastSeen = new LastSeen(options)
  const thresholds = new ThresholdWatch(context)

  const { writer, database } = context
  const noted = async (events: KeyedEvent[], written: Promise<WriteStatus[]>): Promise<WriteStatus[]> => {
    thresholds.note(events, await written)
    return written
  }
  const write = (events: KeyedEvent[], whole = false): Promise<WriteStatus[]> =>
    noted(
      events,
      whole
        ? writer.appendOrSetAside(database.writes, events)
        : writer.appendInLanes(database.writes, events),
    )
  // In one piece, since such a sink pays more for each append than for each event.
  const writeOutside = (events: KeyedEvent[]): Promise<WriteStatus[]> =>
    noted(events, writer.appendOrSetAside(database.outside, events))
  const journal = new Journal(options.journalDir, context.warn)
  const replayer = new Replayer(journal, write, context.warn)
  const flushers = new Flushers({
    options,
    journal,
    write,
    writeOutside,
    onError: (error) => context.errors.note("A flush", error),
  })
  const upkeep = new Upkeep(context, flushers, journal, replayer, thresholds)
  const lifecycle = new Lifecycle(context, flushers, journal, replayer, upkeep)
  const recorder = new Recorder(context, flushers, lifecycle)
  const status = new Status(context, { flushers, journal, replayer, recorder })
  registerMetrics(() => status.ofProcess())

  const periods = new Periods(context)
  const closing = new Closing(context, upkeep, periods)
  const quotas = new Quotas(context, flushers, lastSeen, lifecycle)
  const reader = new Reader(context, upkeep)
  const subjects = new Subjects(context, closing, upkeep)
  return {
    lifecycle,
    upkeep,
    status,
    recorder,
    corrections: new Corrections(context, upkeep),
    reader,
    periods,
    closing,
    audit: new Audit(context, upkeep),
    results: new Results(context),
    uncovered: new UncoveredUsage(context, upkeep),
    subscriptions: new Subscriptions(context, thresholds),
    subjects,
    billing: new BillingJob(context, upkeep),
    quotas,
    settlements: new Settlements(context, recorder, flushers, lastSeen, thresholds),
    grants: new Grants(context, upkeep),
    overview: new Overview(context, upkeep),
    directory: new Directory(context, upkeep),
    customerView: new CustomerView(context, subjects, reader),
    mover: new Mover(context),
    erasure: new Erasure(context, upkeep, lastSeen),
  }
}
