export const UsageEvents = {
  PERIOD_CLOSED: "usage_period.closed",
  PERIOD_ADJUSTED: "usage_period.adjusted",
  THRESHOLD_REACHED: "usage_quota.threshold_reached",
} as const
