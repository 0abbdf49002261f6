import type { MedusaContainer } from "@medusajs/framework/types"
import { ContainerRegistrationKeys } from "@medusajs/framework/utils"
import { createStep, createWorkflow, StepResponse, WorkflowResponse } from "@medusajs/framework/workflows-sdk"
import type { DismissOrderInput, OrderRun, RetryOrderInput } from "../../contracts/orders"
import type { HeldOrder } from "../../modules/usage/orders/orders"
import { serviceStep, usageService } from "../service-step"
import { collectUsageOrderWorkflow } from "./collect-payment"
import { findPurchases } from "./find-purchases"
import { placeUsageOrderWorkflow } from "./place-order"
import { problemOf } from "./problems"

/** Enough that one provider call that hangs holds up no other order, and few enough to leave the shop its pool. */
const WORKERS = 3
const RUN_LIMIT_MS = 20_000

async function advance(container: MedusaContainer, taken: HeldOrder, run: OrderRun): Promise<void> {
  try {
    let order: HeldOrder | undefined = taken
    if (order.status !== "unpaid") {
      order = (await placeUsageOrderWorkflow(container).run({ input: order, logOnError: false })).result
        .placed
      if (!order) return
      run.placed++
    }
    const { result } = await collectUsageOrderWorkflow(container).run({ input: order, logOnError: false })
    if (result.status === "paid") run.paid++
    if (result.declines > taken.declines) run.problems++
  } catch (error) {
    run.problems++
    const problem = problemOf(error)
    const logger = container.resolve(ContainerRegistrationKeys.LOGGER)
    if (problem.cause !== taken.problem?.cause)
      logger.warn(`medusa-usage: order ${taken.id}: ${problem.reason}`)
    // If this fails too, the order comes round again when its lease ends.
    await usageService(container)
      .orders.failed(taken, problem)
      .catch((cause) => logger.warn(`medusa-usage: order ${taken.id}: ${problemOf(cause).reason}`))
  }
}

/** Works on the orders that are due, or on the one named, until none is left or the time is up. */
export async function runOrders(
  container: MedusaContainer,
  { only, limitMs = RUN_LIMIT_MS }: { only?: string; limitMs?: number } = {},
): Promise<OrderRun> {
  const { options, orders } = usageService(container)
  const run: OrderRun = { placed: 0, paid: 0, problems: 0, more: false }
  if (!options.orders) return run
  const deadline = performance.now() + limitMs
  const work = async (): Promise<void> => {
    while (performance.now() < deadline) {
      const order = await orders.take(only)
      if (!order) return
      await advance(container, order, run)
    }
    run.more = true
  }
  await Promise.all(Array.from({ length: only ? 1 : WORKERS }, work))
  return run
}

export const runUsageOrdersStep = createStep("run-usage-orders", async (_: void, { container }) => {
  await findPurchases(container)
  return new StepResponse(await runOrders(container), null)
})

export const runUsageOrdersWorkflow = createWorkflow(
  "run-usage-orders",
  () => new WorkflowResponse(runUsageOrdersStep()),
)

export const retryUsageOrderStep = createStep(
  "retry-usage-order",
  async (input: RetryOrderInput, { container }) => {
    const usage = usageService(container)
    const { id } = await usage.retryOrder(input)
    await runOrders(container, { only: id })
    return new StepResponse(await usage.orders.get(id), null)
  },
)

/** Tries an order now, and answers with how it then stands. */
export const retryUsageOrderWorkflow = createWorkflow(
  "retry-usage-order",
  (input: RetryOrderInput) => new WorkflowResponse(retryUsageOrderStep(input)),
)

export const dismissUsageOrderStep = serviceStep("dismiss-usage-order", (usage, input: DismissOrderInput) =>
  usage.dismissOrder(input),
)

export const dismissUsageOrderWorkflow = createWorkflow(
  "dismiss-usage-order",
  (input: DismissOrderInput) => new WorkflowResponse(dismissUsageOrderStep(input)),
)
