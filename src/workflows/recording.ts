import { createWorkflow, WorkflowResponse } from "@medusajs/framework/workflows-sdk"
import type { UsageEventInput } from "../core/events/event"
import type { CheckRollupsInput } from "../contracts/reading"
import type { CorrectInput, RecordOptions } from "../contracts/recording"
import { refuseLostDates } from "./lost-dates"
import { serviceStep } from "./service-step"

export type RecordUsageInput = RecordOptions & { events: UsageEventInput | UsageEventInput[] }

export const recordUsageStep = serviceStep(
  "record-usage",
  (usage, { events, ...options }: RecordUsageInput) => {
    refuseLostDates(events)
    return usage.record(events, options)
  },
)

/** A run's own id is no identity, since a retry gets a new one: give the events or the call a key. */
export const recordUsageWorkflow = createWorkflow(
  "record-usage",
  (input: RecordUsageInput) => new WorkflowResponse(recordUsageStep(input)),
)

export const flushUsageStep = serviceStep<void, void>("flush-usage", (usage) => usage.flush())

export const flushUsageWorkflow = createWorkflow("flush-usage", () => new WorkflowResponse(flushUsageStep()))

export const correctUsageStep = serviceStep("correct-usage", (usage, input: CorrectInput) =>
  usage.correct(input),
)

export const correctUsageWorkflow = createWorkflow(
  "correct-usage",
  (input: CorrectInput) => new WorkflowResponse(correctUsageStep(input)),
)

export const checkUsageRollupsStep = serviceStep("check-usage-rollups", (usage, input: CheckRollupsInput) =>
  usage.checkRollups(input),
)

export const checkUsageRollupsWorkflow = createWorkflow(
  "check-usage-rollups",
  (input: CheckRollupsInput) => new WorkflowResponse(checkUsageRollupsStep(input)),
)
