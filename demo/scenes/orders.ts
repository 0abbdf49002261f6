import type { Balance } from "../../src/contracts/credits"
import type { UsageOrder } from "../../src/contracts/orders"
import type { ResultPage } from "../../src/contracts/periods"
import { verifyEvidence } from "../../src/core/evidence/verify"
import { formatMoney } from "../../src/core/money"
import { until } from "../../integration-tests/support/until"
import { OPTIONS } from "../options"
import { heading, type Stage, table } from "../stage"

type Id = { id: string }
type Order = {
  items: { title: string; unit_price: number }[]
  tax_total: number
  total: number
  payment_status: string
  metadata: { usage_results: { digest: string }[] }
}

const euros = (amount: number) => formatMoney(Math.round(amount * 100), "eur")
const address = { country_code: "de", city: "Hamburg" }
const provider_id = OPTIONS.orders.collect.providerId

/** What a shopkeeper does in Medusa's dashboard: a region, a tax rate, and a product that grants credit. */
async function openShop(stage: Stage) {
  const vat = { name: "VAT", code: "vat", rate: 19 }
  await stage.post("/tax-regions", { country_code: "de", provider_id: "tp_system", default_tax_rate: vat })
  const germany = {
    name: "Germany",
    currency_code: "eur",
    countries: ["de"],
    payment_providers: [provider_id],
  }
  const { region } = await stage.post<{ region: Id }>("/regions", germany)
  const { sales_channel } = await stage.post<{ sales_channel: Id }>("/sales-channels", { name: "Web" })
  const key = { title: "Storefront", type: "publishable" }
  const { api_key } = await stage.post<{ api_key: Id & { token: string } }>("/api-keys", key)
  await stage.post(`/api-keys/${api_key.id}/sales-channels`, { add: [sales_channel.id] })
  const variant = {
    title: "€25",
    options: { Amount: "€25" },
    manage_inventory: false,
    prices: [{ currency_code: "eur", amount: 25 }],
    metadata: { usage_credit_amount: 2_500, usage_credit_currency: "eur" },
  }
  const { product } = await stage.post<{ product: { variants: Id[] } }>("/products", {
    title: "Credits",
    status: "published",
    sales_channels: [{ id: sales_channel.id }],
    options: [{ title: "Amount", values: ["€25"] }],
    variants: [variant],
  })
  return { regionId: region.id, publishableKey: api_key.token, variantId: product.variants[0].id }
}

/** What a customer does in the storefront. It gives the customer's id. */
async function signUpAndBuyCredits(stage: Stage): Promise<string> {
  const { regionId, publishableKey, variantId } = await openShop(stage)
  let token = ""
  const store = <Answer>(path: string, body: object = {}) =>
    stage.postAs<Answer>(
      { "x-publishable-api-key": publishableKey, authorization: `Bearer ${token}` },
      path,
      body,
    )
  const login = { email: "billing@gull.example", password: "a-demo-password" }
  token = (await store<{ token: string }>("/auth/customer/emailpass/register", login)).token
  const company = { email: login.email, company_name: "Gull Shipping" }
  const { customer } = await store<{ customer: Id }>("/store/customers", company)
  token = (await store<{ token: string }>("/auth/customer/emailpass", login)).token
  await store("/store/customers/me/addresses", address)
  await stage.post("/usage/subscriptions", { subject: customer.id, plan: "starter" })

  const items = [{ variant_id: variantId, quantity: 1 }]
  const { cart } = await store<{ cart: Id }>("/store/carts", {
    region_id: regionId,
    shipping_address: address,
    items,
  })
  const collection = await store<{ payment_collection: Id }>("/store/payment-collections", {
    cart_id: cart.id,
  })
  await store(`/store/payment-collections/${collection.payment_collection.id}/payment-sessions`, {
    provider_id,
  })
  const { order } = await store<{ order: Id }>(`/store/carts/${cart.id}/complete`)
  const placed = await stage.get<{ order: { payment_collections: { payments: Id[] }[] } }>(
    `/orders/${order.id}`,
  )
  await stage.post(`/payments/${placed.order.payment_collections[0].payments[0].id}/capture`)
  return customer.id
}

export async function collectAnOrder(stage: Stage): Promise<void> {
  heading("7. A customer buys credits, uses the API, and ends with a paid, taxed order")
  const subject = await signUpAndBuyCredits(stage)
  const balance = async () => (await stage.get<Balance>("/usage/balance", { subject })).available
  await until("the credits are granted", balance)
  console.log(`  Bought in the storefront: ${formatMoney(await balance(), "eur")} of credit.\n`)

  await stage.post("/usage/consume", { meter: "tokens", subject, quantity: 14_200_000 })
  await stage.post("/usage/consume", { meter: "sms", subject, quantity: 240 })
  // So that the demo need not wait for the month's end.
  await stage.post("/usage/subscriptions/cancel", { subject, effective: "now" })
  const results = async () => (await stage.get<ResultPage>("/usage/results", { subject })).results
  const { periods } = await stage.get<{ periods: Id[] }>("/usage/periods", { subject })
  const close = () => stage.post(`/usage/periods/${periods[0].id}/close`).catch(() => null)
  await until("the period can be closed", close)
  const [result] = await results()
  const { id } = await stage.post<UsageOrder>(`/usage/orders/${result.invoiceId}/retry`)

  const { order } = await stage.get<{ order: Order }>(`/orders/${id}`)
  table([
    ["item", "amount"],
    ...order.items.map(({ title, unit_price }) => [title, euros(unit_price)]),
    ["VAT 19%", euros(order.tax_total)],
    [`total, ${order.payment_status}`, euros(order.total)],
  ])
  const evidence = await stage.get<string>(`/usage/periods/${result.periodId}/evidence`)
  const report = await verifyEvidence(evidence.trimEnd().split("\n"))
  const verified =
    report.problems.length === 0 && report.results[0].digest === order.metadata.usage_results[0].digest
  console.log(`\n  The evidence verifies, and has the order's digest: ${verified}`)
}
