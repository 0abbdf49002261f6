import type { MedusaContainer, OrderDTO } from "@medusajs/framework/types"
import { Modules } from "@medusajs/framework/utils"
import { createStep, createWorkflow, StepResponse, WorkflowResponse } from "@medusajs/framework/workflows-sdk"
import { z } from "zod"
import { grantCreditSchema } from "../../contracts/credits"
import { parse } from "../../core/input"
import { voidsFor } from "../../core/orders/refunds"
import type { Movement } from "../../core/orders/refunds"
import { DAY_MS, iso } from "../../core/time"
import type { BoughtCredit } from "../../modules/usage/orders/purchases"
import { usageService } from "../service-step"
import { minorUnits } from "./amounts"
import { OrderError, problemOf, textOf } from "./problems"

// The dashboard stores metadata as text.
const whole = (what: string): z.ZodType<number> =>
  z
    .union(
      [z.number(), z.string().trim().regex(/^\d+$/, `must be ${what}`).transform(Number)],
      `must be ${what}`,
    )
    .pipe(z.int(`must be ${what}`).positive(`must be ${what}`))

const creditMetadata = z.object({
  usage_credit_amount: whole("a whole number of minor units, such as cents"),
  usage_credit_currency: z.string("must be a currency code").trim().toLowerCase(),
  usage_credit_days: whole("a whole number of days").pipe(z.int().max(36_500)).nullish(),
})

/** By id, the metadata of those of these variants that grant a credit. A customer cannot write it, unlike an item's. */
export async function creditVariants(
  container: MedusaContainer,
  items: { variant_id?: string | null }[],
): Promise<Map<string | null | undefined, unknown>> {
  const id = [...new Set(items.flatMap(({ variant_id }) => variant_id ?? []))]
  if (id.length === 0) return new Map()
  const variants = await container
    .resolve(Modules.PRODUCT)
    .listProductVariants({ id }, { select: ["id", "metadata"], withDeleted: true })
  const granting = variants.filter(
    ({ metadata }) => metadata?.usage_credit_amount || metadata?.usage_credit_currency,
  )
  return new Map(granting.map((variant) => [variant.id, variant.metadata]))
}

async function subjectOf(container: MedusaContainer, { customer_id: id }: OrderDTO): Promise<string> {
  const { storefront, orders } = usageService(container).options
  const isOwnSubject = async (): Promise<boolean> =>
    !orders?.customer || (await orders.customer(id!, container)) === id
  const subject = id && (storefront ? await storefront.subject(id, container) : (await isOwnSubject()) && id)
  if (subject) return subject
  throw new OrderError(
    "no_customer",
    `Credits were paid for, but the order's customer (${id ?? "none"}) has no subject. Name it with the option storefront.subject, or refund the order.`,
  )
}

async function creditsIn(container: MedusaContainer, order: OrderDTO): Promise<BoughtCredit[]> {
  const variants = await creditVariants(container, order.items ?? [])
  const items = (order.items ?? []).filter(
    (item) => variants.has(item.variant_id) && Number(item.quantity) > 0,
  )
  if (items.length === 0) return []
  const subject = await subjectOf(container, order)
  return items.map(({ id: itemId, variant_id, quantity }) => {
    try {
      const metadata = parse(creditMetadata, variants.get(variant_id), "metadata")
      const amount = metadata.usage_credit_amount * Number(quantity)
      const credit = { subject, amount, currency: metadata.usage_credit_currency }
      parse(grantCreditSchema, { ...credit, idempotencyKey: itemId })
      return { itemId, ...credit, days: metadata.usage_credit_days ?? undefined }
    } catch (error) {
      throw new OrderError(
        "error",
        `Credits were paid for, but variant ${variant_id} cannot grant them. Correct its metadata: ${textOf(error)}`,
      )
    }
  })
}

function movementsOf({ transactions = [], currency_code }: OrderDTO): Movement[] {
  return transactions
    .toSorted(
      (left, right) =>
        +new Date(left.created_at) - +new Date(right.created_at) || (left.id < right.id ? -1 : 1),
    )
    .map(({ id, amount }) => ({ id, amount: minorUnits(amount, currency_code) }))
}

function isPaid(order: OrderDTO, movements: Movement[]): boolean {
  const paid = movements.reduce((sum, { amount }) => sum + Math.max(0, amount), 0)
  // A provider may round a total of 11.915 either way.
  const slack = paid > 0 ? 1 : 0
  return (
    paid + slack >= minorUnits(order.total, order.currency_code) &&
    !["draft", "canceled"].includes(order.status)
  )
}

async function grantAndVoid(container: MedusaContainer, orderId: string): Promise<void> {
  const usage = usageService(container)
  const [order] = await container.resolve(Modules.ORDER).listOrders(
    { id: orderId },
    {
      select: ["id", "status", "customer_id", "currency_code", "total"],
      relations: ["items", "transactions"],
    },
  )
  if (!order) return
  const movements = movementsOf(order)
  let credits = await usage.purchases.creditsOf(orderId)
  if (!credits) {
    const bought = isPaid(order, movements) ? await creditsIn(container, order) : []
    credits = bought.length > 0 ? await usage.purchases.keep(orderId, bought) : []
  }
  for (const { itemId, days, ...credit } of credits) {
    const expiresAt = days && iso(Date.now() + days * DAY_MS)
    const { id: creditId } = await usage.grantCredit({
      ...credit,
      idempotencyKey: itemId,
      paid: true,
      ...(expiresAt && { expiresAt }),
    })
    for (const { id, amount } of voidsFor(credit.amount, movements))
      await usage.voidCredit({ creditId, amount, idempotencyKey: id })
    // An order that cost nothing is canceled with no refund.
    if (order.status === "canceled") await usage.voidCredit({ creditId, idempotencyKey: "canceled" })
  }
}

/** Brings an order's credits in line with its payments and refunds. It may be repeated, and lists what fails. */
export async function syncBoughtCredits(container: MedusaContainer, orderId: string): Promise<void> {
  const { purchases } = usageService(container)
  try {
    await grantAndVoid(container, orderId)
  } catch (error) {
    return purchases.failed(orderId, problemOf(error))
  }
  await purchases.succeeded(orderId)
}

export const syncBoughtUsageCreditsStep = createStep(
  "sync-bought-usage-credits",
  async ({ orderId }: { orderId: string }, { container }) =>
    new StepResponse(await syncBoughtCredits(container, orderId), null),
)

export const syncBoughtUsageCreditsWorkflow = createWorkflow(
  "sync-bought-usage-credits",
  (input: { orderId: string }) => new WorkflowResponse(syncBoughtUsageCreditsStep(input)),
)
