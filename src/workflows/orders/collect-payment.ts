import type {
  AccountHolderDTO,
  CustomerDTO,
  MedusaContainer,
  OrderDTO,
  PaymentCollectionDTO,
  PaymentMethodDTO,
  PaymentProviderContext,
} from "@medusajs/framework/types"
import { ContainerRegistrationKeys, Modules } from "@medusajs/framework/utils"
import {
  createHook,
  createStep,
  createWorkflow,
  StepResponse,
  WorkflowResponse,
} from "@medusajs/framework/workflows-sdk"
import { z } from "zod"
import { majorUnits } from "../../core/money"
import { DAY_MS } from "../../core/time"
import { PROVIDER_TIMEOUT_MS } from "../../modules/usage/options"
import type { HeldOrder } from "../../modules/usage/orders/orders"
import { usageService } from "../service-step"
import { minorUnits } from "./amounts"
import { resumeCharge, within } from "./charge"
import { OrderError } from "./problems"

type Order = OrderDTO & { payment_collections: PaymentCollectionDTO[] }

/** What to do about an order, and for a charge all that it takes. */
type Standing = {
  next: "paid" | "canceled" | "wait" | "resume" | "charge"
  customerId?: string
  context?: PaymentProviderContext
  collectionId?: string
  amount?: string
  paymentMethods: PaymentMethodDTO[]
}

async function readOrder(container: MedusaContainer, id: string): Promise<Order | undefined> {
  const collection = ["id", "status", "payment_sessions.*", "payments.*"]
  const { data } = await container.resolve(ContainerRegistrationKeys.QUERY).graph({
    entity: "order",
    fields: [
      ...["id", "status", "total", "customer_id", "transactions.amount"],
      ...collection.map((field) => `payment_collections.${field}`),
    ],
    filters: { id },
  })
  return data[0] && { ...data[0], payment_collections: data[0].payment_collections.filter(Boolean) }
}

async function providerContext(
  container: MedusaContainer,
  customerId: string,
  providerId: string,
): Promise<PaymentProviderContext> {
  const { data } = await container.resolve(ContainerRegistrationKeys.QUERY).graph({
    entity: "customer",
    fields: ["id", "email", "company_name", "first_name", "last_name", "phone", "account_holders.*"],
    filters: { id: customerId },
  })
  if (!data[0]) return {}
  const { account_holders, ...customer }: CustomerDTO & { account_holders?: (AccountHolderDTO | null)[] } =
    data[0]
  return {
    customer,
    account_holder: account_holders?.find((one) => one?.provider_id === providerId) ?? undefined,
  }
}

/** A customer may be paying by themselves. A session that they have left for a day is cancelled. */
async function makeWayForCharge(container: MedusaContainer, order: Order, timeoutMs: number): Promise<void> {
  const payments = order.payment_collections.flatMap((collection) => collection.payments ?? [])
  const sessions = order.payment_collections
    .flatMap((collection) => collection.payment_sessions ?? [])
    .filter(
      ({ id }) =>
        !payments.some((payment) => (payment as { payment_session_id?: string }).payment_session_id === id),
    )
    // One of ours that is still open was given up with `chargeAgain`.
    .filter(
      ({ status, metadata }) =>
        !["error", "canceled"].includes(status) && metadata?.usage_answered === undefined,
    )
  const isLive = sessions.some(
    ({ status, created_at }) =>
      !["pending", "requires_more"].includes(status) || Date.now() - new Date(created_at).getTime() < DAY_MS,
  )
  if (isLive || payments.some(({ canceled_at }) => !canceled_at))
    throw new OrderError(
      "other_payment",
      "Another payment of this order has been begun, so the saved payment method is not charged. Complete or cancel that payment.",
    )
  for (const { id } of sessions)
    await within(timeoutMs, container.resolve(Modules.PAYMENT).deletePaymentSession(id))
}

async function standingOf(container: MedusaContainer, held: HeldOrder): Promise<Standing> {
  const { collect } = usageService(container).options.orders!
  const order = await readOrder(container, held.id)
  if (!order || order.status === "canceled") return { next: "canceled", paymentMethods: [] }
  const received = (order.transactions ?? []).map(({ amount }) =>
    Math.max(0, minorUnits(amount, held.currency)),
  )
  const due = received.reduce((rest, amount) => rest - amount, minorUnits(order.total, held.currency))
  if (due <= 0) return { next: "paid", paymentMethods: [] }

  const customerId = order.customer_id!
  if (held.charge) {
    const context = await providerContext(container, customerId, held.charge.providerId)
    return { next: "resume", context, paymentMethods: [] }
  }
  if (!collect || !held.collects || held.chargeAt === null || held.chargeAt > held.now)
    return { next: "wait", paymentMethods: [] }

  const { providerId, timeoutMs } = collect
  await makeWayForCharge(container, order, timeoutMs)
  const collection = order.payment_collections.find(
    ({ status }) => status === "not_paid" || status === "awaiting",
  )
  if (!collection)
    throw new OrderError("error", "The order has no open payment collection. Add one, or cancel the order.")
  const context = await providerContext(container, customerId, providerId)
  const paymentMethods = context.account_holder
    ? await within(
        timeoutMs,
        container.resolve(Modules.PAYMENT).listPaymentMethods({ provider_id: providerId, context }),
      )
    : []
  const amount = majorUnits(due, held.currency)
  return { next: "charge", customerId, context, collectionId: collection.id, amount, paymentMethods }
}

const readUsageOrderPaymentsStep = createStep(
  "read-usage-order-payments",
  async (order: HeldOrder, { container }) => new StepResponse(await standingOf(container, order), null),
)

type Choice = { order: HeldOrder; standing: Standing; chosen: { id?: string | null } | undefined }

const beginUsageOrderChargeStep = createStep(
  "begin-usage-order-charge",
  async (choice: Choice, { container }) => {
    const { order, standing } = choice
    if (standing.next !== "charge") return new StepResponse(order, null)
    const { options, orders } = usageService(container)
    const { providerId } = options.orders!.collect!
    const paymentMethodId = choice.chosen?.id ?? standing.paymentMethods[0]?.id
    if (!paymentMethodId)
      throw new OrderError(
        "no_payment_method",
        `Customer ${standing.customerId} has no saved payment method with ${providerId}. Ask them to save one, or have the order paid in another way.`,
      )
    if (!standing.paymentMethods.some(({ id }) => id === paymentMethodId))
      throw new OrderError(
        "error",
        `The hook choosePaymentMethod chose "${paymentMethodId}", which is not one of the customer's.`,
      )
    const charge = {
      providerId,
      paymentMethodId,
      collectionId: standing.collectionId!,
      amount: standing.amount!,
    }
    return new StepResponse(await orders.beginCharge(order, charge), null)
  },
)

async function conclude(
  container: MedusaContainer,
  order: HeldOrder,
  { next, context }: Standing,
): Promise<HeldOrder> {
  const { options, orders } = usageService(container)
  if (next === "paid" || next === "canceled") return orders.finish(order, next)
  if (next === "wait") return orders.stillUnpaid(order)
  const timeoutMs = options.orders?.collect?.timeoutMs ?? PROVIDER_TIMEOUT_MS
  const answer = await resumeCharge(container, order, { context, timeoutMs })
  if (answer.outcome === "declined") return orders.declined(order, answer.detail)
  return answer.outcome === "paid" ? orders.finish(order, "paid") : orders.stillUnpaid(order)
}

const chargeUsageOrderStep = createStep(
  "charge-usage-order",
  async ({ order, standing }: { order: HeldOrder; standing: Standing }, { container }) =>
    new StepResponse(await conclude(container, order, standing), null),
)

/** Notes that an order was paid or canceled, or charges it if that is due. Running it again resumes the same charge. */
export const collectUsageOrderWorkflow = createWorkflow("collect-usage-order", (order: HeldOrder) => {
  const standing = readUsageOrderPaymentsStep(order)
  const choosePaymentMethod = createHook(
    "choosePaymentMethod",
    {
      orderId: order.id,
      customerId: standing.customerId,
      declines: order.declines,
      paymentMethods: standing.paymentMethods,
    },
    // Medusa hands the next step its own wrapper in place of a bare undefined, so the id goes in an object.
    {
      resultValidator: z
        .string()
        .nullish()
        .transform((id) => ({ id })),
    },
  )
  const begun = beginUsageOrderChargeStep({ order, standing, chosen: choosePaymentMethod.getResult() })
  return new WorkflowResponse(chargeUsageOrderStep({ order: begun, standing }), {
    hooks: [choosePaymentMethod],
  })
})
