import type { ModuleJoinerConfig } from "@medusajs/framework/types"
import { MedusaService } from "@medusajs/framework/utils"
import type { FoundEventPage, SearchEventsInput } from "../../../contracts/event-search"
import type * as Limits from "../../../contracts/limits"
import type * as Moves from "../../../contracts/moves"
import type * as Overview from "../../../contracts/overview"
import type * as Periods from "../../../contracts/periods"
import type * as Producers from "../../../contracts/producers"
import type * as Quotas from "../../../contracts/quotas"
import type * as Reading from "../../../contracts/reading"
import type * as Recording from "../../../contracts/recording"
import type * as Status from "../../../contracts/status"
import type { UsageEventInput } from "../../../core/events/event"
import { assemble } from "../loaders/assemble"
import type { ModuleDependencies, Parts } from "../loaders/assemble"
import { MODELS } from "../models"
import { joinerConfig } from "../models/graph"
import { parseOptions } from "../options"
import type { UsageOptions } from "../options"

/** Medusa generates methods for the data models only. The ledger has none, so nothing can update or delete it. */
export class MeteringService extends MedusaService(MODELS) {
  protected readonly parts: Parts
  readonly options: UsageOptions
  /** These two are for the plugin's own workflows. */
  readonly orders: Parts["orders"]
  readonly purchases: Parts["purchases"]

  constructor(dependencies: ModuleDependencies, options: unknown = {}) {
    super(dependencies)
    this.options = parseOptions(options)
    this.parts = assemble(dependencies, this.options)
    this.orders = this.parts.orders
    this.purchases = this.parts.purchases
  }

  // eslint-disable-next-line @medusajs/service-methods-must-be-async -- Medusa reads it synchronously.
  __joinerConfig(): ModuleJoinerConfig {
    return joinerConfig()
  }

  readonly __hooks = {
    onApplicationStart: (): Promise<void> => this.parts.lifecycle.start(),
    onApplicationPrepareShutdown: (): Promise<void> => this.parts.lifecycle.prepareToStop(),
    onApplicationShutdown: (): Promise<void> => this.parts.lifecycle.stop(),
  }

  record(
    events: UsageEventInput | UsageEventInput[],
    options?: Recording.RecordOptions,
  ): Promise<Recording.RecordResult> {
    return this.parts.recorder.record(events, options)
  }

  flush(): Promise<void> {
    return this.parts.maintenance.flush()
  }

  correct(input: Recording.CorrectInput): Promise<Recording.Correction> {
    return this.parts.corrections.correct(input)
  }

  aggregate(input: Reading.AggregateInput): Promise<Reading.UsageSnapshot> {
    return this.parts.reader.aggregate(input)
  }

  listEvents(input: Reading.ListEventsInput): Promise<Reading.EventPage> {
    return this.parts.reader.listEvents(input)
  }

  searchEvents(input: SearchEventsInput): Promise<FoundEventPage> {
    return this.parts.eventSearch.search(input)
  }

  breakdown(input: Reading.BreakdownInput): Promise<Reading.Breakdown> {
    return this.parts.reader.breakdown(input)
  }

  async checkRollups(input: Reading.CheckRollupsInput = {}): Promise<Reading.RollupCheck> {
    const check = await this.parts.reader.checkRollups(input)
    if (input.repair) await this.parts.overview.repair()
    return check
  }

  /** Does the next few seconds of a move between sinks. Call it until it says `done`. */
  moveMeter(input: Moves.MoveMeterInput): Promise<Moves.MoveProgress> {
    return this.parts.mover.advance(input)
  }

  getOverview(input: Overview.OverviewInput = {}): Promise<Overview.UsageOverview> {
    return this.parts.overview.get(input)
  }

  listSubjects(input: Overview.ListSubjectsInput = {}): Promise<Overview.SubjectPage> {
    return this.parts.directory.list(input)
  }

  /** Pass a `signal` to stop the work when nobody waits for it any more. */
  getCustomerUsage(
    subject: string,
    { signal }: { signal?: AbortSignal } = {},
  ): Promise<Overview.CustomerUsage> {
    return this.parts.customerView.get(subject, signal)
  }

  getStatus(): Promise<Status.UsageStatus> {
    return this.parts.status.get()
  }

  listProblems(input: Status.ListProblemsInput = {}): Promise<Status.ProblemPage> {
    return this.parts.status.listProblems(input)
  }

  /** What the `usage-flush` job runs: flushes, replays journals, delivers events and hashes finished hours. */
  async runUpkeep(): Promise<void> {
    await this.parts.maintenance.run()
    await this.parts.overview.keepWarm()
  }

  consume(input: Quotas.ConsumeInput): Promise<Quotas.QuotaDecision> {
    return this.parts.quotas.consume(input)
  }

  checkQuota(input: Quotas.CheckQuotaInput): Promise<Quotas.QuotaDecision> {
    return this.parts.quotas.check(input)
  }

  reserve(input: Quotas.ReserveInput): Promise<Quotas.Reservation> {
    return this.parts.quotas.reserve(input)
  }

  settle(input: Quotas.SettleInput): Promise<Quotas.Settlement> {
    return this.parts.settlements.settle(input)
  }

  grant(input: Quotas.GrantInput): Promise<Quotas.Grant> {
    return this.parts.grants.grant(input)
  }

  revokeGrant(input: Limits.RevokeGrantInput): Promise<Limits.RevokedGrant> {
    return this.parts.grants.revoke(input)
  }

  setLimits(input: Limits.SetLimitsInput): Promise<Limits.SubjectLimits> {
    return this.parts.limits.set(input)
  }

  createProducerKey(input: Producers.CreateProducerKeyInput): Promise<Producers.NewProducerKey> {
    return this.parts.producerKeys.create(input)
  }

  listProducerKeys(input: Producers.ListProducerKeysInput = {}): Promise<Producers.ProducerKeyPage> {
    return this.parts.producerKeys.list(input)
  }

  revokeProducerKey(input: Producers.RevokeProducerKeyInput): Promise<Producers.ProducerKey> {
    return this.parts.producerKeys.revoke(input)
  }

  /** The key that has this token, or null if there is none or it is revoked. */
  authenticateProducerKey(token: string): Promise<Producers.ProducerKey | null> {
    return this.parts.producerKeys.authenticate(token)
  }

  clearHistory(input: Recording.ClearHistoryInput): Promise<Recording.ClearedHistory> {
    return this.parts.erasure.clearHistory(input)
  }

  eraseSubject(input: Recording.SubjectInput): Promise<Periods.ErasedSubject> {
    return this.parts.erasure.eraseSubject(input)
  }
}
