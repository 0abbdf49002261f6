import type { SubscriberArgs, SubscriberConfig } from "@medusajs/framework"
import type { MedusaContainer } from "@medusajs/framework/types"
import { ContainerRegistrationKeys } from "@medusajs/framework/utils"
import { syncPurchasesAmong } from "../workflows/orders/find-purchases"
import { runOrders } from "../workflows/orders/run-orders"
import { usageService } from "../workflows/service-step"

async function orderOfPayment(container: MedusaContainer, id: string): Promise<string | undefined> {
  const { data } = await container
    .resolve(ContainerRegistrationKeys.QUERY)
    .graph({ entity: "payment", fields: ["payment_collection.order.id"], filters: { id } })
  return data[0]?.payment_collection?.order?.id
}

/** This only saves waiting: the job `usage-orders` finds the same changes when an event is lost. */
export default async function onOrderPayment({
  event,
  container,
}: SubscriberArgs<{ id: string }>): Promise<void> {
  const orderId = event.name.startsWith("payment.")
    ? await orderOfPayment(container, event.data.id)
    : event.data.id
  if (!orderId) return
  await syncPurchasesAmong(container, [orderId])
  const { options, orders } = usageService(container)
  if (options.orders && (await orders.wake(orderId))) await runOrders(container, { only: orderId })
}

export const config: SubscriberConfig = {
  event: ["order.placed", "order.canceled", "payment.captured", "payment.refunded"],
}
