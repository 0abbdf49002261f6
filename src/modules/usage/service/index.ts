import type * as Credits from "../../../contracts/credits"
import type * as Finance from "../../../contracts/finance"
import type * as Graph from "../../../contracts/graph"
import type * as Orders from "../../../contracts/orders"
import type * as Periods from "../../../contracts/periods"
import type { ChangePreview, PreviewChangeInput } from "../../../contracts/plan-changes"
import type * as Plans from "../../../contracts/plans"
import type { PeriodResult } from "../../../core/rating/result"
import { MeteringService } from "./metering"

/** Adds plans, periods, bills and credits to the methods that record, read and limit usage. */
export class UsageModuleService extends MeteringService {
  getRevenue(input: Finance.RevenueInput = {}): Promise<Finance.Revenue> {
    return this.parts.finance.revenue(input)
  }

  getCostBy(input: Finance.CostByInput): Promise<Finance.CostBreakdown> {
    return this.parts.finance.costBy(input)
  }

  /** What the `usage-billing` job runs: opens, closes and adjusts the periods that are due. */
  runBilling(): Promise<Periods.BillingRun> {
    return this.parts.billing.run()
  }

  openPeriod(input: Periods.OpenPeriodInput): Promise<Periods.Period> {
    return this.parts.periods.open(input)
  }

  getPeriod(periodId: string): Promise<Periods.PeriodDetails> {
    return this.parts.periods.get(periodId)
  }

  listPeriods(input: Periods.ListPeriodsInput = {}): Promise<Periods.PeriodPage> {
    return this.parts.periods.list(input)
  }

  closePeriod(input: Periods.ClosePeriodInput): Promise<Periods.ClosedPeriod> {
    return this.parts.closing.close(input)
  }

  adjustPeriod(periodId: string): Promise<PeriodResult | null> {
    return this.parts.closing.adjust(periodId)
  }

  previewPeriod(periodId: string): Promise<Periods.PeriodPreview> {
    return this.parts.closing.preview(periodId)
  }

  verifyPeriod(periodId: string): Promise<Periods.PeriodVerification> {
    return this.parts.audit.verify(periodId)
  }

  /** Resolves to the text of the evidence file, in pieces, once the period is known to be closed. */
  exportEvidence(periodId: string): Promise<AsyncIterable<string>> {
    return this.parts.audit.evidence(periodId)
  }

  getPeriodResult(periodId: string): Promise<PeriodResult | null> {
    return this.parts.invoicing.ofPeriod(periodId)
  }

  getResult(resultId: string): Promise<Periods.ListedResult> {
    return this.parts.invoicing.get(resultId)
  }

  listResults(input: Periods.ListResultsInput = {}): Promise<Periods.ResultPage> {
    return this.parts.invoicing.list(input)
  }

  markInvoiced(input: Periods.MarkInvoicedInput): Promise<Periods.InvoiceMark> {
    return this.parts.invoicing.markInvoiced(input)
  }

  retryOrder(input: Orders.RetryOrderInput): Promise<Orders.UsageOrder> {
    return this.parts.orders.retry(input)
  }

  dismissOrder(input: Orders.DismissOrderInput): Promise<Orders.UsageOrder> {
    return this.parts.orders.dismiss(input)
  }

  listUsageBills(filters: Graph.BillFilters): Promise<Graph.UsageBill[]> {
    return this.parts.graph.bills(filters)
  }

  listUsageSubscriptions(filters: Graph.SubscriptionFilters): Promise<Graph.UsageSubscription[]> {
    return this.parts.graph.subscriptions(filters)
  }

  listUncoveredUsage(input: Periods.ListUncoveredUsageInput): Promise<Periods.UncoveredUsagePage> {
    return this.parts.uncovered.list(input)
  }

  savePlan(input: Plans.SavePlanInput): Promise<Plans.SavedPlan> {
    return this.parts.planEditor.save(input)
  }

  archivePlan(input: Plans.ArchivePlanInput): Promise<Plans.SavedPlan> {
    return this.parts.planEditor.archive(input)
  }

  listPlans(): Promise<Plans.PlanList> {
    return this.parts.planEditor.list()
  }

  listSubscribers(input: Plans.ListSubscribersInput): Promise<Plans.SubscriberPage> {
    return this.parts.planEditor.listSubscribers(input)
  }

  subscribe(input: Periods.SubscribeInput): Promise<Periods.Subscription> {
    return this.parts.subscriptions.subscribe(input)
  }

  /** Resolves to the subscription as it now stands, or null once none is left. */
  cancelSubscription(input: Periods.CancelSubscriptionInput): Promise<Periods.Subscription | null> {
    return this.parts.subscriptions.cancel(input)
  }

  /** What `subscribe` would bill for this input, or without a plan `cancelSubscription`. It changes nothing. */
  previewChange(input: PreviewChangeInput): Promise<ChangePreview> {
    return this.parts.changePreviews.preview(input)
  }

  getSubject(subject: string): Promise<Periods.SubjectOverview> {
    return this.parts.subjects.get(subject)
  }

  grantCredit(input: Credits.GrantCreditInput): Promise<Credits.GrantedCredit> {
    return this.parts.credits.grant(input)
  }

  voidCredit(input: Credits.VoidCreditInput): Promise<Credits.VoidedCredit> {
    return this.parts.credits.void(input)
  }

  getBalance(input: Credits.GetBalanceInput): Promise<Credits.Balance> {
    return this.parts.credits.balance(input)
  }
}
