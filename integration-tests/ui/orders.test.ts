import { beforeAll, expect, it } from "vitest"
import {
  breakServer,
  dialog,
  openPeriod,
  page,
  press,
  region,
  restoreServer,
  shows,
  submit,
  toasts,
  useDashboard,
  visit,
} from "./support/browser"
import { createCustomer, get, openEnded, post, recordEarlier, request, resultsOf, shop } from "./support/shop"

useDashboard(shop.ordersUrl)

const postWithOrders = (path: string) => request("POST", path, {}, {}, shop.ordersUrl)

beforeAll(async () => {
  const vat = { name: "Tax", code: "tax", rate: 10 }
  await post("/tax-regions", { country_code: "us", provider_id: "tp_system", default_tax_rate: vat })
  await post("/regions", { name: "America", currency_code: "usd", countries: ["us"] })
})

/** Bills $4.00, and returns the period's id once its order has been tried. */
async function bill(subject: string): Promise<string> {
  await recordEarlier(subject, 100)
  const periodId = await openEnded(subject)
  await postWithOrders(`/usage/periods/${periodId}/close`)
  await postWithOrders("/usage/orders/run")
  return periodId
}

it("follows a bill from what holds its order up to Medusa's page of the paid order, and back", async () => {
  const subject = await createCustomer({ first_name: "Unaddressed" })
  const periodId = await bill(subject)
  await visit("/usage")
  await shows(region("Needs attention"), "The customer needs an address")
  await region("Needs attention").getByRole("link", { name: "Unaddressed Nowak" }).click()
  await shows(region("Bills"), "Order waiting")
  await region("Bills").getByRole("link", { name: "Result" }).click()

  await post(`/customers/${subject}/addresses`, { country_code: "us" })
  await press("Try order now")
  await breakServer(/retry/, 503)
  await submit()
  await shows(dialog(), "This may not have been saved")
  await restoreServer()
  await submit()
  await shows(region("Result"), "Unpaid")

  const [{ invoiceId }] = await resultsOf(periodId)
  const { order } = await get(`/orders/${invoiceId}`)
  await post(`/payment-collections/${order.payment_collections[0].id}/mark-as-paid`, { order_id: invoiceId })
  await postWithOrders(`/usage/orders/${invoiceId}/retry`)
  await page.getByRole("link", { name: "Open order" }).click()
  const widget = region("Usage behind this order")
  for (const text of ["100 × $0.04", "Paid"]) await shows(widget, text)
  await widget.getByRole("link").first().click()
  await page.waitForURL(`**/usage/periods/${periodId}`)
  await shows(region("Result"), "Paid")

  await breakServer(/usage\/results/, 503)
  await visit(`/orders/${invoiceId}`)
  await shows(widget, "The server failed or is busy")
})

it("does not claim an order that is still held up, and dismisses it", async () => {
  const periodId = await bill("nobody-pays")
  await openPeriod(periodId)
  await press("Try order now")
  await submit()
  await toasts("The order is still held up. No customer pays")
  await press("Dismiss order")
  await shows(dialog(), "$4.00")
  await submit()
  await shows(region("Result"), "Order dismissed")
  expect(await resultsOf(periodId)).toMatchObject([{ order: { status: "dismissed" } }])
})
