import { createWorkflow, WorkflowResponse } from "@medusajs/framework/workflows-sdk"
import type { GrantCreditInput, VoidCreditInput } from "../contracts/credits"
import { serviceStep } from "./service-step"

export const grantUsageCreditStep = serviceStep("grant-usage-credit", (usage, input: GrantCreditInput) =>
  usage.grantCredit(input),
)

export const grantUsageCreditWorkflow = createWorkflow(
  "grant-usage-credit",
  (input: GrantCreditInput) => new WorkflowResponse(grantUsageCreditStep(input)),
)

export const voidUsageCreditStep = serviceStep("void-usage-credit", (usage, input: VoidCreditInput) =>
  usage.voidCredit(input),
)

export const voidUsageCreditWorkflow = createWorkflow(
  "void-usage-credit",
  (input: VoidCreditInput) => new WorkflowResponse(voidUsageCreditStep(input)),
)
