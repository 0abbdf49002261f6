import { createWorkflow, WorkflowResponse } from "@medusajs/framework/workflows-sdk"
import { UsageError } from "../core/errors"
import type { UsageEventInput } from "../core/event"
import { camelCaseKeys } from "../core/input"
import type { CheckRollupsInput } from "../core/requests/reading"
import type { CorrectInput, RecordOptions } from "../core/requests/recording"
import { serviceStep } from "./service-step"

export type RecordUsageInput = RecordOptions & { events: UsageEventInput | UsageEventInput[] }

/** The engine turns an invalid Date into null, which `record` would take to mean now. */
function refuseLostDates(events: RecordUsageInput["events"]): void {
  const index = [events]
    .flat()
    .findIndex((event) => (camelCaseKeys(event) as UsageEventInput)?.occurredAt === null)
  if (index >= 0) {
    throw new UsageError(
      "invalid_data",
      `events[${index}].occurredAt: is null or an invalid Date: omit it to mean the present`,
    )
  }
}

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
