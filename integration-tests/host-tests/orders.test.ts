import { afterAll, beforeAll, describe, expect, it } from "vitest"
import { OrderRun, UsageOrder } from "../../src/contracts/orders"
import { verifyEvidence } from "../../src/core/evidence/verify"
import { DAY_MS } from "../../src/core/time"
import { query } from "../harness/postgres"
import { type Bank, startBank } from "../support/bank"
import { filesOf } from "../support/docs"
import { type App, createTestApp, type Host } from "../support/host"
import {
  addTaxRate,
  billJanuary,
  call,
  openInGermany,
  ORDER_FIXTURES,
  orderShop,
  STRIPE,
  TEST_PAY,
} from "../support/order-shop"
import { booksOf, freezeAt, KILL_POINTS, PAID_ONCE } from "../support/order-steps"

const PATIENCE = { timeout: 30_000 }
const plans = {
  pro: {
    currency: "eur",
    baseAmount: 2_000,
    rates: [
      { meter: "api", where: { model: "large" }, unitAmount: 3 },
      { meter: "api", unitAmount: 1 },
    ],
  },
}

let app: App
let host: Host
let bank: Bank
let regionId: string

beforeAll(async () => {
  bank = await startBank()
  // The guide's hooks run here, and so does the recipe for hosts that invoice by themselves, which must find nothing.
  const files = filesOf("docs/guides/orders.md", "docs/guides/own-invoices.md")
  app = await createTestApp({ sources: [ORDER_FIXTURES], files })
  host = await app.start(orderShop(bank, { plans }))
  regionId = await openInGermany(host)
})
afterAll(() => app?.close().then(bank.close))

const api = (route: string, body?: unknown) => call(host, route, body)
const graph = (entity: string, id: string, fields: string[]) =>
  api("POST /test/graph", { entity, fields, filters: { id } }).then(([row]) => row)
const run = async () => OrderRun.parse(await api("POST /admin/usage/orders/run"))
const retry = async (id: string, body = {}) =>
  UsageOrder.parse(await api(`POST /admin/usage/orders/${id}/retry`, body))
const stateOf = async (id: string) => (await api(`GET /admin/usage/results?invoiceId=${id}`)).results[0].order
const problemsOf = async (id: string) =>
  (await api("GET /admin/usage/problems?kind=order")).problems.filter(({ event }) => event.orderId === id)
const heard = (name: string, id: string) =>
  [...host.logs().matchAll(new RegExp(`heard usage_order.${name} (.*${id}.*)`, "g"))].map(([, data]) =>
    JSON.parse(data),
  )
/** Moves an order's past back, as if that much time had gone by. */
const age = (id: string, ms: number) =>
  query(
    app.databaseUrl,
    `update usage_order set due_ms = due_ms - $2, charge_ms = charge_ms - $2, leased_until_ms = leased_until_ms - $2,
       charge = jsonb_set(charge::jsonb, '{begunAt}', to_jsonb((charge ->> 'begunAt')::bigint - $2)) where id = $1`,
    [id, ms],
  )

async function billed(subject: string, card = "good", providerId = TEST_PAY) {
  bank.cards.set(subject, card ? [card] : [])
  await api("POST /test/customers", { ids: [subject], country: "de", providerId })
  return billJanuary(host, subject, 1_000)
}

async function markAsPaid(orderId: string) {
  const [{ id }] = (await graph("order", orderId, ["payment_collections.id"])).payment_collections
  await api(`POST /admin/payment-collections/${id}/mark-as-paid`, { order_id: orderId })
}

describe("a shop with no code of its own", () => {
  let key: string
  const CREDIT = { usage_credit_amount: "1000", usage_credit_currency: "EUR", usage_credit_days: "365" }
  const balanceOf = (subject: string) => api(`GET /admin/usage/balance?subject=${subject}`)
  const availableTo = async (subject: string) => (await balanceOf(subject)).available

  beforeAll(async () => {
    const { api_key } = await api("POST /admin/api-keys", { title: "Shop", type: "publishable" })
    const { sales_channel } = await api("POST /admin/sales-channels", { name: "Web" })
    await api(`POST /admin/api-keys/${api_key.id}/sales-channels`, { add: [sales_channel.id] })
    key = api_key.token
  })

  let products = 0
  async function variantWith(metadata: object, amount = 10) {
    const { sales_channels } = await api("GET /admin/sales-channels?name=Web")
    const prices = [{ currency_code: "eur", amount }]
    const { product } = await api("POST /admin/products", {
      title: `Credits ${++products}`,
      status: "published",
      sales_channels: [{ id: sales_channels[0].id }],
      options: [{ title: "Size", values: ["One"] }],
      variants: [{ title: "One", options: { Size: "One" }, manage_inventory: false, prices, metadata }],
    })
    return {
      id: product.variants[0].id,
      path: `/admin/products/${product.id}/variants/${product.variants[0].id}`,
    }
  }

  async function signUp(name: string) {
    const login = { email: `${name}@example.com`, password: "secret" }
    let token = (await api("POST /auth/customer/emailpass/register", login)).token
    const store = (route: string, body?: object) =>
      call(host, route, body, { "x-publishable-api-key": key, authorization: `Bearer ${token}` })
    const { customer } = await store("POST /store/customers", { email: login.email })
    token = (await api("POST /auth/customer/emailpass", login)).token
    await store("POST /store/customers/me/addresses", { country_code: "de", city: "Berlin" })

    async function buy(item: object, card = "good") {
      const address = { country_code: "de" }
      const { cart } = await store("POST /store/carts", {
        region_id: regionId,
        shipping_address: address,
        items: [item],
      })
      const { payment_collection } = await store("POST /store/payment-collections", { cart_id: cart.id })
      await store(`POST /store/payment-collections/${payment_collection.id}/payment-sessions`, {
        provider_id: TEST_PAY,
        data: { payment_method: card },
      })
      const { order } = await store(`POST /store/carts/${cart.id}/complete`)
      const { payment_collections } = await graph("order", order.id, ["payment_collections.payments.id"])
      return { orderId: order.id, payment: `/admin/payments/${payment_collections[0].payments[0].id}` }
    }
    return { id: customer.id, buy }
  }

  it("takes a customer from subscribing and buying credits to a paid, taxed order whose evidence verifies", async () => {
    const { id: subject, buy } = await signUp("ada")
    await api("POST /admin/usage/subscriptions", { subject, plan: "pro" })
    await buy({ variant_id: (await variantWith(CREDIT)).id, quantity: 2 })
    await expect.poll(() => availableTo(subject), PATIENCE).toBe(2_000)
    const { usage_subscription } = await graph("customer", subject, ["usage_subscription.*"])
    expect(usage_subscription).toMatchObject({ subject, plan: "pro", interval: "month", ends_at: null })

    await api("POST /admin/usage/consume", {
      meter: "api",
      subject,
      quantity: 1_000,
      properties: { model: "large" },
    })
    await api("POST /admin/usage/consume", { meter: "api", subject, quantity: 1_001 })
    await api("POST /admin/usage/subscriptions/cancel", { subject, effective: "now" })
    await expect.poll(async () => (await api("POST /admin/usage/billing/run")).closed, PATIENCE).toBe(1)
    expect(await run()).toEqual({ placed: 1, paid: 1, problems: 0, more: false })

    const [result] = (await api(`GET /admin/usage/results?subject=${subject}`)).results
    expect(result).toMatchObject({
      total: 4_001,
      order: { id: result.invoiceId, status: "paid", amount: 4_001 },
    })
    const { order } = await api(`GET /admin/orders/${result.invoiceId}?fields=+region_id,+email`)
    expect(order).toMatchObject({
      payment_status: "captured",
      subtotal: 40.01,
      tax_total: 7.6019,
      region_id: regionId,
    })
    expect(order.summary).toMatchObject({
      pending_difference: 0,
      paid_total: 47.61,
      current_order_total: 47.6119,
    })
    expect(
      order.items
        .map(({ title, unit_price }) => [title.replace(/, \w+ \d+, \d{4}.*/, ""), unit_price])
        .sort(),
    ).toEqual([
      ["Base fee", 20],
      ["Prepaid credit", -20],
      ["api (model: large): 1,000 calls", 30],
      ["api: 1,001 calls", 10.01],
    ])
    expect(bank.taken(subject)).toEqual([2_380, 4_761])

    const evidence = await api(`GET /admin/usage/periods/${result.periodId}/evidence`)
    const report = await verifyEvidence(evidence.trimEnd().split("\n"))
    expect(report.problems).toEqual([])
    expect(order.metadata.usage_results).toEqual([
      { id: result.id, period_id: result.periodId, digest: report.results[0].digest },
    ])

    const { usage_bills } = await graph("customer", subject, ["usage_bills.total", "usage_bills.order.email"])
    expect(usage_bills).toMatchObject([{ total: 4_001, order: { email: "ada@example.com" } }])
    expect((await graph("order", order.id, ["usage_bills.*"])).usage_bills).toMatchObject([
      { id: result.id, period_id: result.periodId, lines: result.lines, order_status: "paid" },
    ])
    expect((await api(`GET /admin/orders?customer_id=${subject}`)).count).toBe(2)
    await expect
      .poll(() => [heard("placed", order.id), heard("paid", order.id)].flat(), PATIENCE)
      .toHaveLength(2)
  })

  it("grants on capture, and voids each refund's fraction although the variant has changed", async () => {
    const { id: subject, buy } = await signUp("bo")
    const variant = await variantWith(CREDIT)
    const { payment } = await buy({ variant_id: variant.id, quantity: 1 }, "two_step")
    await run()
    expect(await availableTo(subject)).toBe(0)
    await api(`POST ${payment}/capture`)
    await expect.poll(() => availableTo(subject), PATIENCE).toBe(1_000)
    const [credit] = (await balanceOf(subject)).credits
    expect(credit.paid).toBe(true)
    expect(Math.round((Date.parse(credit.expiresAt) - Date.parse(credit.effectiveAt)) / DAY_MS)).toBe(365)

    await api(`POST ${variant.path}`, { metadata: { usage_credit_amount: "5000" } })
    await api(`POST ${payment}/refund`, { amount: 2.38 })
    await expect.poll(() => availableTo(subject), PATIENCE).toBe(800)
    await run()
    expect(await availableTo(subject)).toBe(800)
    await api(`POST ${payment}/refund`, { amount: 9.52 })
    await expect.poll(() => availableTo(subject), PATIENCE).toBe(0)
  })

  it("grants once when the events are lost, and nothing for metadata that a customer wrote", async () => {
    const { id: subject, buy } = await signUp("cy")
    const [plain, variant] = [await variantWith({}), await variantWith(CREDIT)]
    await buy({ variant_id: plain.id, quantity: 1, metadata: CREDIT })
    await api("POST /test/events", { lose: true })
    await buy({ variant_id: variant.id, quantity: 1 })
    await api("POST /test/events", { lose: false })
    expect(await availableTo(subject)).toBe(0)
    await Promise.all([run(), run()])
    expect((await balanceOf(subject)).credits).toMatchObject([{ amount: 1_000 }])
  })

  it("lists a purchase whose variant has wrong metadata, and grants it once that is corrected", async () => {
    const { id: subject, buy } = await signUp("di")
    const variant = await variantWith({ ...CREDIT, usage_credit_amount: "10.00" })
    const { orderId } = await buy({ variant_id: variant.id, quantity: 1 })
    await run()
    expect(await problemsOf(orderId)).toMatchObject([
      { reason: expect.stringMatching(/amount: must be a whole/) },
    ])
    await api(`POST ${variant.path}`, { metadata: CREDIT })
    await run()
    expect([await availableTo(subject), await problemsOf(orderId)]).toEqual([1_000, []])
  })
})

describe("an order that cannot be placed", () => {
  it("lists each thing that is missing in turn, and is placed once all is there", async () => {
    const id = await billJanuary(host, "cus_new", 1_000)
    const cause = async () => {
      const { status, problem } = await retry(id)
      expect(await problemsOf(id)).toMatchObject([{ subject: "cus_new", reason: problem!.reason }])
      expect([status, await graph("order", id, ["id"])]).toEqual(["waiting", undefined])
      return problem!.cause
    }
    expect(await cause()).toBe("no_customer")
    await api("POST /test/customers", { ids: ["cus_new"], providerId: TEST_PAY })
    expect(await cause()).toBe("no_address")
    await api("POST /admin/customers/cus_new/addresses", { country_code: "ie" })
    await query(app.databaseUrl, "update region set currency_code = 'dkk'")
    expect(await cause()).toBe("no_region")
    await query(app.databaseUrl, "update region set currency_code = 'eur'")
    expect(await cause()).toBe("no_tax_rate")
    const { tax_region } = await api("POST /admin/tax-regions", {
      country_code: "ie",
      provider_id: "tp_system",
    })
    expect(await cause()).toBe("no_tax_rate")
    await api(`DELETE /admin/tax-regions/${tax_region.id}`)
    await addTaxRate(host, "ie", 0)

    await run()
    expect((await stateOf(id)).status).toBe("waiting")
    await age(id, DAY_MS)
    await run()
    expect([(await stateOf(id)).status, bank.taken("cus_new"), await problemsOf(id)]).toEqual([
      "paid",
      [1_000],
      [],
    ])
  })

  it("can be dismissed, which an order that is placed cannot", async () => {
    const id = await billJanuary(host, "internal", 1_000)
    await run()
    expect(UsageOrder.parse(await api(`POST /admin/usage/orders/${id}/dismiss`)).status).toBe("dismissed")
    expect(await problemsOf(id)).toEqual([])
    const placed = await billed("cus_placed")
    await run()
    await expect(api(`POST /admin/usage/orders/${placed}/dismiss`)).rejects.toThrow(
      /400.*cancel this one in Medusa/,
    )
    await expect(retry("order_none")).rejects.toThrow(/404/)
  })

  it("is not one whose customer was deleted: that one is placed and taxed", async () => {
    const id = await billed("cus_gone")
    await api("DELETE /admin/customers/cus_gone")
    expect(await retry(id)).toMatchObject({ status: "unpaid", problem: { cause: "no_payment_method" } })
    expect((await graph("order", id, ["total"])).total).toBe(11.9)
  })
})

describe.each([TEST_PAY, STRIPE])("charging through %s", (providerId) => {
  const customer = async (name: string, card: string) => {
    const subject = `cus_${name}_${providerId}`
    return { subject, id: await billed(subject, card, providerId) }
  }
  beforeAll(() => api("POST /test/collect", { providerId }))
  afterAll(() => api("POST /test/collect", { providerId: TEST_PAY }))

  it("charges again 1, 3 and 7 days after each decline, then stops, and raises an event each time", async () => {
    const { subject, id } = await customer("declined", "declined")
    const attempts = () => [...bank.charges.values()].filter((one) => one.customer === subject).length
    await run()
    for (const [index, days] of [1, 3, 7].entries()) {
      await age(id, days * DAY_MS - 600_000)
      await run()
      expect(attempts()).toBe(index + 1)
      await age(id, 600_000)
      await run()
    }
    await age(id, 400 * DAY_MS)
    await run()
    expect(attempts()).toBe(4)
    expect(await stateOf(id)).toMatchObject({ status: "unpaid", declines: 4, nextChargeAt: null })
    expect(await problemsOf(id)).toMatchObject([{ event: { cause: "declined" } }])
    await expect
      .poll(() => heard("payment_failed", id).map(({ declines }) => declines), PATIENCE)
      .toEqual([1, 2, 3, 4])

    bank.cards.set(subject, ["good"])
    expect((await retry(id)).status).toBe("paid")
    expect([await booksOf(host, bank, subject), await problemsOf(id)]).toEqual([PAID_ONCE, []])
  })

  async function unanswered(name: string, card: string) {
    const made = await customer(name, card)
    bank.unwell = true
    await api("POST /test/collect", { timeoutMs: 1_500 })
    expect((await retry(made.id)).problem?.cause).toBe("payment_unknown")
    await api("POST /test/collect", { timeoutMs: 60_000 })
    bank.unwell = false
    return made
  }

  it.each(["hangs", "silent"])("takes the money once when the provider %s", async (card) => {
    const { subject, id } = await unanswered(card, card)
    expect(bank.taken(subject)).toEqual(card === "silent" ? [1_190] : [])
    bank.cards.set(subject, ["good"])
    await age(id, 60_000)
    await run()
    expect(await booksOf(host, bank, subject)).toEqual(PAID_ONCE)
  })

  it("repeats no charge that the provider may have forgotten, until it is told to", async () => {
    const { subject, id } = await unanswered("forgotten", "hangs")
    await age(id, DAY_MS)
    expect((await retry(id)).problem?.reason).toMatch(/too long ago/)
    expect(bank.taken(subject)).toEqual([])
    await retry(id, { chargeAgain: true })
    expect(await booksOf(host, bank, subject)).toEqual(PAID_ONCE)
  })

  it("waits for a payment that takes days, and starts no other", async () => {
    const { subject, id } = await customer("slow", "slow")
    await run()
    await age(id, 3 * DAY_MS)
    expect(await retry(id)).toMatchObject({ status: "unpaid", problem: null })
    await expect(retry(id, { chargeAgain: true })).rejects.toThrow(/400.*chargeAgain/)
    for (const charge of bank.charges.values()) if (charge.customer === subject) charge.status = "captured"
    await retry(id)
    expect(await booksOf(host, bank, subject)).toEqual(PAID_ONCE)
  })
})

describe("an unpaid order", () => {
  it("is not charged once it has been marked as paid", async () => {
    const id = await billed("cus_by_hand", "declined")
    await run()
    await markAsPaid(id)
    await expect.poll(async () => (await stateOf(id)).status, PATIENCE).toBe("paid")
    expect([bank.taken("cus_by_hand"), await problemsOf(id)]).toEqual([[], []])
  })

  it("is not charged once it has been canceled, even if that event is lost", async () => {
    const id = await billed("cus_canceled", "")
    expect((await retry(id)).problem?.cause).toBe("no_payment_method")
    await api("POST /test/events", { lose: true })
    await api(`POST /admin/orders/${id}/cancel`)
    await api("POST /test/events", { lose: false })
    bank.cards.set("cus_canceled", ["good"])
    expect([(await retry(id)).status, bank.taken("cus_canceled")]).toEqual(["canceled", []])
  })

  it("is not charged while the customer is paying it", async () => {
    const id = await billed("cus_paying", "confirm")
    expect((await retry(id)).problem?.reason).toMatch(/must confirm/)
    const [collection] = (await graph("order", id, ["payment_collections.id"])).payment_collections
    await query(
      app.databaseUrl,
      `insert into payment_session (id, payment_collection_id, provider_id, currency_code, amount, raw_amount, data)
       values ('payses_own', $1, $2, 'eur', 11.9, '{"value": "11.9", "precision": 20}', '{}')`,
      [collection.id, TEST_PAY],
    )
    bank.cards.set("cus_paying", ["good"])
    expect((await retry(id)).problem?.cause).toBe("other_payment")
    await query(
      app.databaseUrl,
      "update payment_session set created_at = now() - interval '25h' where id = 'payses_own'",
    )
    await retry(id)
    expect(await booksOf(host, bank, "cus_paying")).toEqual(PAID_ONCE)
  })
})

it("bills the customer that the option names for a subject", async () => {
  await api("POST /test/customers", { ids: ["cus_payer"], country: "de", providerId: TEST_PAY })
  await api("POST /test/payers", { team_1: "cus_payer", team_2: null })
  await retry(await billJanuary(host, "team_1", 1_000))
  expect(await booksOf(host, bank, "cus_payer")).toEqual(PAID_ONCE)
  expect((await retry(await billJanuary(host, "team_2", 1_000))).problem?.cause).toBe("no_customer")
})

it("uses what the guide's hooks answer", async () => {
  await api("POST /test/customers", { ids: ["cus_hooks"], country: "de", providerId: TEST_PAY })
  await api("POST /admin/customers/cus_hooks", {
    metadata: { invoice_email: "ap@example.com", card: "second" },
  })
  bank.cards.set("cus_hooks", ["declined", "second"])
  const id = await billJanuary(host, "cus_hooks", 1_000)
  expect((await retry(id)).status).toBe("paid")
  expect((await graph("order", id, ["email"])).email).toBe("ap@example.com")
})

it("makes one order and one charge when a worker stalls between steps, and goes on after another has finished", async () => {
  // That one lies inside a transaction of Medusa's, whose lock the other worker would wait a minute for.
  const points = KILL_POINTS.filter(({ point }) => point !== "after payment.capturePayment")
  const frozen = await freezeAt(host, bank, points, { prefix: "cus_stalled" })
  for (const { orderId } of frozen) await age(orderId, 300_000)
  while ((await run()).more);
  await api("DELETE /test/trap")
  await Promise.all(frozen.map(({ answer }) => answer))
  for (const { subject, point } of frozen)
    expect(await booksOf(host, bank, subject), point).toEqual(PAID_ONCE)
}, 180_000)
