import type { CustomerDTO, MedusaContainer, OrderTypes } from "@medusajs/framework/types"
import { ContainerRegistrationKeys, Modules } from "@medusajs/framework/utils"
import {
  createHook,
  createStep,
  createWorkflow,
  StepResponse,
  when,
  WorkflowResponse,
} from "@medusajs/framework/workflows-sdk"
import { z } from "zod"
import type { ListedResult } from "../../contracts/periods"
import { idOf } from "../../core/events/key"
import { majorUnits } from "../../core/money"
import { billItems } from "../../core/orders/items"
import { meterOptions } from "../../modules/usage/options"
import type { HeldOrder } from "../../modules/usage/orders/orders"
import { serviceStep, usageService } from "../service-step"
import { minorUnits } from "./amounts"
import { findCustomer, findRegionId, taxAddressOf } from "./buyer"
import { withTaxLines } from "./tax"

const text = z.string().nullish()
const record = z.record(z.string(), z.unknown())

const orderDetailsSchema = z
  .strictObject({
    address: z
      .strictObject({
        company: text,
        first_name: text,
        last_name: text,
        address_1: text,
        address_2: text,
        city: text,
        province: text,
        postal_code: text,
        phone: text,
        country_code: z.string().length(2),
      })
      .optional(),
    email: z.string().optional(),
    salesChannelId: z.string().optional(),
    productTypeId: z.string().optional(),
    taxContext: record.optional(),
    metadata: record.optional(),
  })
  .default({})
/** What the hook `setOrderDetails` may answer. */
export type OrderDetails = z.input<typeof orderDetailsSchema>

type Bills = { customer: CustomerDTO; results: ListedResult[] }
type Draft = { order: HeldOrder; bills: Bills; details: OrderDetails }

const readUsageOrderBillsStep = createStep(
  "read-usage-order-bills",
  async (order: HeldOrder, { container }) => {
    const customer = await findCustomer(container, order.subject)
    const results: ListedResult[] = []
    let cursor: string | null = null
    do {
      const page = await usageService(container).listResults({ invoiceId: order.id, cursor })

      results.push(...page.results)
      cursor = page.nextCursor
    } while (cursor)
    return new StepResponse<Bills, null>({ customer, results }, null)
  },
)

async function describeOrder(
  container: MedusaContainer,
  { order: { id, subject, currency }, bills: { customer, results }, details = {} }: Draft,
): Promise<OrderTypes.CreateOrderDTO & { id: string }> {
  const { options } = usageService(container)
  const address = details.address ?? taxAddressOf(customer)
  const regionId = await findRegionId(container, currency, address.country_code)
  const items = billItems(results, (meter) => meterOptions(options, meter).unit).map(
    ({ title, amount, result, line }) => ({
      title,
      quantity: 1,
      unit_price: majorUnits(amount, currency),
      product_type_id: details.productTypeId,
      requires_shipping: false,
      is_discountable: false,
      metadata: {
        usage_result_id: result.id,
        usage_line_type: line.type,
        ...(line.type === "usage" && { usage_meter: line.meter, usage_quantity: line.quantity }),
      },
    }),
  )
  const [store] = await container
    .resolve(Modules.STORE)
    .listStores({}, { select: ["default_sales_channel_id"] })
  return {
    id,
    customer_id: customer.id,
    email: details.email ?? customer.email,
    currency_code: currency,
    region_id: regionId,
    sales_channel_id: details.salesChannelId ?? store?.default_sales_channel_id,
    billing_address: address,
    // Medusa takes the tax from this one, if it is ever worked out again.
    shipping_address: { ...address },
    items: await withTaxLines(container, items, {
      customer,
      address,
      currency,
      taxContext: details.taxContext,
    }),
    metadata: {
      ...details.metadata,
      usage_subject: subject,
      usage_results: results.map(({ id, periodId, digest }) => ({ id, period_id: periodId, digest })),
    },
  }
}

/** Creates a row whose id is ours. The primary key refuses a second one, even from a worker that races this one. */
async function createOnce(create: () => Promise<unknown>, find: () => Promise<unknown[]>): Promise<void> {
  try {
    await create()
  } catch (error) {
    if ((await find()).length === 0) throw error
  }
}

const BY_ID = { select: ["id"], withDeleted: true }

/** It answers false if a result has joined meanwhile. The order is then due again, and nothing was created. */
const createUsageOrderStep = createStep("create-usage-order", async (draft: Draft, { container }) => {
  const orders = container.resolve(Modules.ORDER)
  const find = (): Promise<unknown[]> => orders.listOrders({ id: draft.order.id }, BY_ID)
  if (draft.order.status === "placing" && (await find()).length > 0) return new StepResponse(true, null)

  const order = await describeOrder(container, draft)
  const sealed = await usageService(container).orders.seal(draft.order, draft.bills.results.length)
  // Not `createOrderWorkflow`, which applies promotions, refuses a deleted customer and can delete its order again.
  if (sealed) await createOnce(() => orders.createOrders(order), find)
  return new StepResponse(sealed !== null, null)
})

const openUsageOrderCollectionStep = createStep(
  "open-usage-order-collection",
  async (order: HeldOrder, { container }) => {
    const payments = container.resolve(Modules.PAYMENT)
    const { total } = await container
      .resolve(Modules.ORDER)
      .retrieveOrder(order.id, { select: ["id", "total"], withDeleted: true })
    const amount = majorUnits(minorUnits(total, order.currency), order.currency)
    const collection = { id: idOf("pay_col", order.id), currency_code: order.currency, amount }
    await createOnce(
      () => payments.createPaymentCollections(collection),
      () => payments.listPaymentCollections({ id: collection.id }, BY_ID),
    )
    await container.resolve(ContainerRegistrationKeys.LINK).create({
      [Modules.ORDER]: { order_id: order.id },
      [Modules.PAYMENT]: { payment_collection_id: collection.id },
    })
  },
)

const markUsageOrderPlacedStep = serviceStep("mark-usage-order-placed", (usage, order: HeldOrder) =>
  usage.orders.placed(order),
)

/**
 * Makes a taxed Medusa order with a payment collection. No step is ever undone: each finds what an earlier run left,
 * so the workflow is resumed by running it again, whichever engine the host has.
 */
export const placeUsageOrderWorkflow = createWorkflow("place-usage-order", (order: HeldOrder) => {
  const bills = readUsageOrderBillsStep(order)
  const setOrderDetails = createHook(
    "setOrderDetails",
    { orderId: order.id, subject: order.subject, customer: bills.customer, results: bills.results },
    { resultValidator: orderDetailsSchema },
  )
  const created = createUsageOrderStep({ order, bills, details: setOrderDetails.getResult() })
  const placed = when("usage-order-created", { created }, ({ created }) => created).then(() => {
    openUsageOrderCollectionStep(order)
    return markUsageOrderPlacedStep(order)
  })
  return new WorkflowResponse({ placed }, { hooks: [setOrderDetails] })
})
