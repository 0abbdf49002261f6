import { z } from "zod"
import * as input from "../core/input"
import { instant } from "../core/output"

export const ORDER_CAUSES = [
  "no_customer",
  "no_address",
  "no_region",
  "no_tax_rate",
  "refund_owed",
  "no_payment_method",
  "declined",
  "payment_unknown",
  "other_payment",
  "error",
] as const
export type OrderCause = (typeof ORDER_CAUSES)[number]

export const OrderProblem = z.object({
  cause: z.enum(ORDER_CAUSES),
  reason: z.string().describe("What went wrong, and what to do about it."),
})
export type OrderProblem = z.infer<typeof OrderProblem>

/** The order that a result belongs to, and how far it has come. */
export const UsageOrder = z.object({
  id: z.string().describe("The Medusa order's id. That order exists once `placedAt` is set."),
  status: z
    .enum(["waiting", "placing", "unpaid", "paid", "canceled", "dismissed"])
    .describe("Only while it is waiting do further results join it."),
  subject: z.string(),
  currency: z.string(),
  amount: z.int().describe("The sum of its results, before tax."),
  placedAt: instant.nullable(),
  paidAt: instant.nullable(),
  declines: z.int().describe("How many charges have been declined."),
  nextChargeAt: instant
    .nullable()
    .describe("After a decline, when it is charged again. Null after the last."),
  problem: OrderProblem.nullable(),
})
export type UsageOrder = z.infer<typeof UsageOrder>

export const retryOrderFields = {
  chargeAgain: z
    .boolean()
    .optional()
    .describe("Gives up a charge whose outcome is unknown. Set it only once you know that no money moved."),
}
export const retryOrderSchema = input.inputObject({ orderId: input.name, ...retryOrderFields })
export type RetryOrderInput = z.input<typeof retryOrderSchema>

export const dismissOrderSchema = input.inputObject({ orderId: input.name })
export type DismissOrderInput = z.input<typeof dismissOrderSchema>

export const OrderRun = z.object({
  placed: z.int(),
  paid: z.int(),
  problems: z.int(),
  more: z.boolean().describe("It stopped for lack of time, so call it again."),
})
export type OrderRun = z.infer<typeof OrderRun>

/** The data of `usage_order.placed` and `usage_order.paid`. */
export type OrderEvent = { id: string; subject: string }

export type PaymentFailed = OrderEvent & OrderProblem & Pick<UsageOrder, "declines" | "nextChargeAt">
