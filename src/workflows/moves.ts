import { createWorkflow, WorkflowResponse } from "@medusajs/framework/workflows-sdk"
import type { MoveMeterInput } from "../contracts/moves"
import { serviceStep } from "./service-step"

export const moveUsageMeterStep = serviceStep("move-usage-meter", (usage, input: MoveMeterInput) =>
  usage.moveMeter(input),
)

export const moveUsageMeterWorkflow = createWorkflow(
  "move-usage-meter",
  (input: MoveMeterInput) => new WorkflowResponse(moveUsageMeterStep(input)),
)
