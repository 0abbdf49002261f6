import type { MedusaContainer } from "@medusajs/framework/types"
import { createStep, StepResponse } from "@medusajs/framework/workflows-sdk"
import type { StepFunction } from "@medusajs/framework/workflows-sdk"
import { USAGE_MODULE } from "../modules/usage/options"
import type { UsageModuleService } from "../modules/usage/service"

export function usageService(container: MedusaContainer): UsageModuleService {
  return container.resolve<UsageModuleService>(USAGE_MODULE)
}

/** A step that makes one call to the service. It has no compensation: nothing in a ledger is taken back. */
export function serviceStep<Input, Output>(
  name: string,
  call: (usage: UsageModuleService, input: Input) => Promise<Output>,
): StepFunction<Input, Output> {
  return createStep(name, async (input: Input, { container }) => {
    // Without the null, the engine copies the output a second time for a compensation that does not exist.
    return new StepResponse(await call(usageService(container), input), null)
  })
}
