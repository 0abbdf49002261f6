import type { MedusaContainer } from "@medusajs/framework/types"
import { findPurchases } from "../workflows/orders/find-purchases"
import { runOrders } from "../workflows/orders/run-orders"

export default async function usageOrders(container: MedusaContainer): Promise<void> {
  // Side by side, so that a customer's credits do not wait for the month's orders.
  await Promise.all([findPurchases(container), runOrders(container, { limitMs: 55_000 })])
}

export const config = { name: "usage-orders", schedule: process.env.USAGE_ORDERS_CRON || "* * * * *" }
