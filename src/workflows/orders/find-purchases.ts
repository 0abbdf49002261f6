import type { MedusaContainer } from "@medusajs/framework/types"
import { Modules } from "@medusajs/framework/utils"
import { DAY_MS, MINUTE_MS } from "../../core/time"
import { usageService } from "../service-step"
import { creditVariants, syncBoughtCredits } from "./bought-credits"

const PAGE = 200
/** A row may commit after one with a higher key, so the latest rows are read again until they are this old. */
const SETTLED_MS = 5 * MINUTE_MS

type Position = string | number
type Row = { orderId: string; position: Position; createdAt: Date | string }
type Feed = (container: MedusaContainer, after: Position | null) => Promise<Row[]>

const since = (key: string, after: Position | null): object =>
  after === null ? { created_at: { $gt: new Date(Date.now() - DAY_MS) } } : { [key]: { $gt: after } }

/** Each goes by an indexed key that rises with time. An order that costs nothing has no transaction. */
const FEEDS: Record<string, Feed> = {
  async transactions(container, after) {
    const rows = await container.resolve(Modules.ORDER).listOrderTransactions(since("id", after), {
      select: ["id", "order_id", "created_at"],
      order: { id: "ASC" },
      take: PAGE,
    })
    return rows.map((row) => ({ orderId: row.order_id, position: row.id, createdAt: row.created_at }))
  },
  async orders(container, after) {
    const rows = await container.resolve(Modules.ORDER).listOrders(since("display_id", after), {
      select: ["id", "display_id", "created_at"],
      order: { display_id: "ASC" },
      take: PAGE,
    })
    return rows.map((row) => ({ orderId: row.id, position: row.display_id, createdAt: row.created_at }))
  },
}

/** Of these orders, handles those in which credits are bought. */
export async function syncPurchasesAmong(container: MedusaContainer, all: string[]): Promise<void> {
  // The month's own orders come by the thousand, and reading their items again each minute would be costly.
  const orderIds = await usageService(container).orders.madeByOthers(all)
  if (orderIds.length === 0) return
  const orders = await container
    .resolve(Modules.ORDER)
    .listOrders({ id: orderIds }, { select: ["id", "items.variant_id"], relations: ["items"] })
  const variants = await creditVariants(
    container,
    orders.flatMap(({ items }) => items ?? []),
  )
  const buying = orders.filter(({ items }) => items?.some(({ variant_id }) => variants.has(variant_id)))
  const known = await usageService(container).purchases.known(orderIds)
  for (const id of new Set([...buying.map(({ id }) => id), ...known])) await syncBoughtCredits(container, id)
}

/** Finds the payments and refunds whose events were lost, and tries again what failed. */
export async function findPurchases(container: MedusaContainer): Promise<void> {
  const { purchases } = usageService(container)
  for (const id of await purchases.dueForRetry()) await syncBoughtCredits(container, id)
  for (const [name, feed] of Object.entries(FEEDS)) {
    let after = await purchases.position(name)
    let settled = true
    for (let rows = await feed(container, after); rows.length > 0; rows = await feed(container, after)) {
      const settledBefore = Date.now() - SETTLED_MS
      await syncPurchasesAmong(container, [...new Set(rows.map(({ orderId }) => orderId))])
      const firstNew = rows.findIndex(({ createdAt }) => +new Date(createdAt) > settledBefore)
      const lastSettled = firstNew < 0 ? rows.at(-1) : rows[firstNew - 1]
      if (settled && lastSettled) await purchases.advance(name, lastSettled.position)
      settled &&= firstNew < 0
      after = rows.at(-1)!.position
    }
  }
}
