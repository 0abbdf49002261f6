import { createWorkflow, WorkflowResponse } from "@medusajs/framework/workflows-sdk"
import type {
  BillingRun,
  CancelSubscriptionInput,
  ClosePeriodInput,
  MarkInvoicedInput,
  OpenPeriodInput,
  SubscribeInput,
} from "../contracts/periods"
import { serviceStep } from "./service-step"

export type AdjustPeriodInput = { periodId: string }

export const openBillingPeriodStep = serviceStep("open-billing-period", (usage, input: OpenPeriodInput) =>
  usage.openPeriod(input),
)

export const openBillingPeriodWorkflow = createWorkflow(
  "open-billing-period",
  (input: OpenPeriodInput) => new WorkflowResponse(openBillingPeriodStep(input)),
)

export const closeBillingPeriodStep = serviceStep("close-billing-period", (usage, input: ClosePeriodInput) =>
  usage.closePeriod(input),
)

export const closeBillingPeriodWorkflow = createWorkflow(
  "close-billing-period",
  (input: ClosePeriodInput) => new WorkflowResponse(closeBillingPeriodStep(input)),
)

export const adjustBillingPeriodStep = serviceStep(
  "adjust-billing-period",
  (usage, { periodId }: AdjustPeriodInput) => usage.adjustPeriod(periodId),
)

export const adjustBillingPeriodWorkflow = createWorkflow(
  "adjust-billing-period",
  (input: AdjustPeriodInput) => new WorkflowResponse(adjustBillingPeriodStep(input)),
)

export const markUsageInvoicedStep = serviceStep("mark-usage-invoiced", (usage, input: MarkInvoicedInput) =>
  usage.markInvoiced(input),
)

export const markUsageInvoicedWorkflow = createWorkflow(
  "mark-usage-invoiced",
  (input: MarkInvoicedInput) => new WorkflowResponse(markUsageInvoicedStep(input)),
)

export const subscribeToUsagePlanStep = serviceStep(
  "subscribe-to-usage-plan",
  (usage, input: SubscribeInput) => usage.subscribe(input),
)

export const subscribeToUsagePlanWorkflow = createWorkflow(
  "subscribe-to-usage-plan",
  (input: SubscribeInput) => new WorkflowResponse(subscribeToUsagePlanStep(input)),
)

export const cancelUsageSubscriptionStep = serviceStep(
  "cancel-usage-subscription",
  (usage, input: CancelSubscriptionInput) => usage.cancelSubscription(input),
)

export const cancelUsageSubscriptionWorkflow = createWorkflow(
  "cancel-usage-subscription",
  (input: CancelSubscriptionInput) => new WorkflowResponse(cancelUsageSubscriptionStep(input)),
)

export const runUsageBillingStep = serviceStep<void, BillingRun>("run-usage-billing", (usage) =>
  usage.runBilling(),
)

export const runUsageBillingWorkflow = createWorkflow(
  "run-usage-billing",
  () => new WorkflowResponse(runUsageBillingStep()),
)
