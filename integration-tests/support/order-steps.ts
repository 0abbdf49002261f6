import type { Host } from "../harness/host"
import type { Bank } from "./bank"
import { billJanuary, call, TEST_PAY } from "./order-shop"
import { until } from "./until"

/** After each write on the way from a result to a paid order. A card of two steps is authorized, then captured. */
const STEPS = [
  "after usage.take",
  "after usage.seal",
  "after order.createOrders",
  "after payment.createPaymentCollections",
  "after link.create",
  "after usage.placed",
  "after usage.beginCharge",
  "after payment.createPaymentSessions",
  "after provider.createSession",
  "after payment.updatePaymentSessions",
  "after provider.authorizePayment",
  "after payment.authorizePaymentSession",
  "after payment.capturePayment",
  "after order.addOrderTransactions",
].map((point) => ({ point, card: "good" }))

export const KILL_POINTS = [
  ...STEPS,
  { point: "before provider.capturePayment", card: "two_step" },
  { point: "after provider.capturePayment", card: "two_step" },
]

export type Frozen = { subject: string; orderId: string; point: string; answer: Promise<unknown> }

/** Bills a customer 10.00 for each point, and leaves a worker of `host` frozen there with that customer's order. */
export async function freezeAt(
  host: Host,
  bank: Bank,
  points: typeof KILL_POINTS,
  { prefix, providerId = TEST_PAY }: { prefix: string; providerId?: string },
): Promise<Frozen[]> {
  const frozenNow = async () => (await call(host, "GET /test/trap")).frozen
  const frozen: Frozen[] = []
  for (const [index, { point, card }] of points.entries()) {
    const subject = `${prefix}_${index}`
    bank.cards.set(subject, [card])
    await call(host, "POST /test/customers", { ids: [subject], country: "de", providerId })
    const orderId = await billJanuary(host, subject, 1_000)
    const before = await frozenNow()
    await call(host, "POST /test/trap", { point })
    const answer = host.request("POST", `/admin/usage/orders/${orderId}/retry`, {}).catch(() => null)
    await until(`a worker stops ${point}`, async () => (await frozenNow()) > before)
    frozen.push({ subject, orderId, point, answer })
  }
  return frozen
}

/** All that could be doubled or missing for a customer. */
export async function booksOf(host: Host, bank: Bank, subject: string) {
  const orders = await call(host, "POST /test/graph", {
    entity: "order",
    filters: { customer_id: subject },
    fields: ["total", "transactions.amount", "payment_collections.status", "usage_bills.order_status"],
  })
  return {
    charges: bank.taken(subject),
    orders: orders.map(({ total, transactions, payment_collections, usage_bills }) => ({
      total,
      transactions: transactions.map(({ amount }) => amount),
      collections: payment_collections.map(({ status }) => status),
      statuses: usage_bills.map(({ order_status }) => order_status),
    })),
  }
}

/** The books of a bill of 10.00 with 19% of tax. */
export const PAID_ONCE = {
  charges: [1_190],
  orders: [{ total: 11.9, transactions: [11.9], collections: ["completed"], statuses: ["paid"] }],
}
