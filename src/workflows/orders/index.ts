export { syncBoughtUsageCreditsStep, syncBoughtUsageCreditsWorkflow } from "./bought-credits"
export { collectUsageOrderWorkflow } from "./collect-payment"
export { placeUsageOrderWorkflow } from "./place-order"
export type { OrderDetails } from "./place-order"
export {
  dismissUsageOrderStep,
  dismissUsageOrderWorkflow,
  retryUsageOrderStep,
  retryUsageOrderWorkflow,
  runUsageOrdersStep,
  runUsageOrdersWorkflow,
} from "./run-orders"
