export const UsageEvents = {
  PERIOD_BILLED_IN_ADVANCE: "usage_period.billed_in_advance",
  PERIOD_CLOSED: "usage_period.closed",
  PERIOD_ADJUSTED: "usage_period.adjusted",
  THRESHOLD_REACHED: "usage_quota.threshold_reached",
  CREDIT_LOW: "usage_credit.low",
  SPEND_THRESHOLD_REACHED: "usage_spend_limit.threshold_reached",
  ORDER_PLACED: "usage_order.placed",
  ORDER_PAID: "usage_order.paid",
  PAYMENT_FAILED: "usage_order.payment_failed",
} as const
