import { createWorkflow, WorkflowResponse } from "@medusajs/framework/workflows-sdk"
import type { RevokeGrantInput, SetLimitsInput } from "../contracts/limits"
import type { ArchivePlanInput, SavePlanInput } from "../contracts/plans"
import { serviceStep } from "./service-step"

export const saveUsagePlanStep = serviceStep("save-usage-plan", (usage, input: SavePlanInput) =>
  usage.savePlan(input),
)

export const saveUsagePlanWorkflow = createWorkflow(
  "save-usage-plan",
  (input: SavePlanInput) => new WorkflowResponse(saveUsagePlanStep(input)),
)

export const archiveUsagePlanStep = serviceStep("archive-usage-plan", (usage, input: ArchivePlanInput) =>
  usage.archivePlan(input),
)

export const archiveUsagePlanWorkflow = createWorkflow(
  "archive-usage-plan",
  (input: ArchivePlanInput) => new WorkflowResponse(archiveUsagePlanStep(input)),
)

export const setUsageLimitsStep = serviceStep("set-usage-limits", (usage, input: SetLimitsInput) =>
  usage.setLimits(input),
)

export const setUsageLimitsWorkflow = createWorkflow(
  "set-usage-limits",
  (input: SetLimitsInput) => new WorkflowResponse(setUsageLimitsStep(input)),
)

export const revokeQuotaGrantStep = serviceStep("revoke-quota-grant", (usage, input: RevokeGrantInput) =>
  usage.revokeGrant(input),
)

export const revokeQuotaGrantWorkflow = createWorkflow(
  "revoke-quota-grant",
  (input: RevokeGrantInput) => new WorkflowResponse(revokeQuotaGrantStep(input)),
)
