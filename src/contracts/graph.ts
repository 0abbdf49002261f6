import { z } from "zod"
import type { Line } from "../core/rating/rating"
import type { UsageOrder } from "./orders"

// Not trimmed or otherwise checked as names, since Query passes on whatever ids another module has.
const keys = z
  .union([z.string().transform((key) => [key]), z.array(z.string())], "must be a string or a list of strings")
  .optional()

function filterBy<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  const error = `must have one of: ${Object.keys(shape).join(", ")}`
  return z.strictObject(shape).refine((given) => Object.values(given).some(Boolean), error)
}

export const billFiltersSchema = filterBy({ id: keys, subject: keys, order_id: keys })
export type BillFilters = z.input<typeof billFiltersSchema>

export const subscriptionFiltersSchema = filterBy({ id: keys, subject: keys })
export type SubscriptionFilters = z.input<typeof subscriptionFiltersSchema>

/** A result as `query.graph` gives it. Amounts are in minor units. */
export type UsageBill = {
  id: string
  subject: string
  period_id: string
  revision: number
  starts_at: string
  ends_at: string
  closed_at: string
  currency_code: string
  total: number
  lines: Line[]
  digest: string
  order_id: string | null
  order_status: UsageOrder["status"] | null
}

/** A subscription as `query.graph` gives it. A subject has one at most, so `id` is the subject. */
export type UsageSubscription = {
  id: string
  subject: string
  plan: string
  interval: string
  time_zone: string
  anchor: string
  pending_plan: string | null
  trial_ends_at: string | null
  ends_at: string | null
}
