import { createWorkflow, WorkflowResponse } from "@medusajs/framework/workflows-sdk"
import type { ClearHistoryInput, SubjectInput } from "../contracts/recording"
import { serviceStep } from "./service-step"

export const clearUsageHistoryStep = serviceStep("clear-usage-history", (usage, input: ClearHistoryInput) =>
  usage.clearHistory(input),
)

export const clearUsageHistoryWorkflow = createWorkflow(
  "clear-usage-history",
  (input: ClearHistoryInput) => new WorkflowResponse(clearUsageHistoryStep(input)),
)

export const eraseUsageSubjectStep = serviceStep("erase-usage-subject", (usage, input: SubjectInput) =>
  usage.eraseSubject(input),
)

export const eraseUsageSubjectWorkflow = createWorkflow(
  "erase-usage-subject",
  (input: SubjectInput) => new WorkflowResponse(eraseUsageSubjectStep(input)),
)
