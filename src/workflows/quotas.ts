import { createWorkflow, WorkflowResponse } from "@medusajs/framework/workflows-sdk"
import type { ConsumeInput, GrantInput, ReserveInput, SettleInput } from "../contracts/quotas"
import { refuseLostDates } from "./lost-dates"
import { serviceStep } from "./service-step"

export const consumeQuotaStep = serviceStep("consume-quota", (usage, input: ConsumeInput) =>
  usage.consume(input),
)

/** A refusal is a result: the workflow succeeds with `allowed: false`. */
export const consumeQuotaWorkflow = createWorkflow(
  "consume-quota",
  (input: ConsumeInput) => new WorkflowResponse(consumeQuotaStep(input)),
)

export const reserveQuotaStep = serviceStep("reserve-quota", (usage, input: ReserveInput) =>
  usage.reserve(input),
)

export const reserveQuotaWorkflow = createWorkflow(
  "reserve-quota",
  (input: ReserveInput) => new WorkflowResponse(reserveQuotaStep(input)),
)

export const settleQuotaStep = serviceStep("settle-quota", (usage, input: SettleInput) => {
  refuseLostDates(input.events)
  return usage.settle(input)
})

export const settleQuotaWorkflow = createWorkflow(
  "settle-quota",
  (input: SettleInput) => new WorkflowResponse(settleQuotaStep(input)),
)

export const grantQuotaStep = serviceStep("grant-quota", (usage, input: GrantInput) => usage.grant(input))

export const grantQuotaWorkflow = createWorkflow(
  "grant-quota",
  (input: GrantInput) => new WorkflowResponse(grantQuotaStep(input)),
)
