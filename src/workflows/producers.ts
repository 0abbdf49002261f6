import { createStep, createWorkflow, StepResponse, WorkflowResponse } from "@medusajs/framework/workflows-sdk"
import type { CreateProducerKeyInput, RevokeProducerKeyInput } from "../contracts/producers"
import { serviceStep, usageService } from "./service-step"

/** If a later step fails, nobody has been shown the token, so the key is revoked. */
export const createProducerKeyStep = createStep(
  "create-producer-key",
  async (input: CreateProducerKeyInput, { container }) => {
    const key = await usageService(container).createProducerKey(input)
    return new StepResponse(key, key.id)
  },
  async (id, { container }) => {
    if (id) await usageService(container).revokeProducerKey({ id })
  },
)

export const createProducerKeyWorkflow = createWorkflow(
  "create-producer-key",
  (input: CreateProducerKeyInput) => new WorkflowResponse(createProducerKeyStep(input)),
)

export const revokeProducerKeyStep = serviceStep(
  "revoke-producer-key",
  (usage, input: RevokeProducerKeyInput) => usage.revokeProducerKey(input),
)

export const revokeProducerKeyWorkflow = createWorkflow(
  "revoke-producer-key",
  (input: RevokeProducerKeyInput) => new WorkflowResponse(revokeProducerKeyStep(input)),
)
