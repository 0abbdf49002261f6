import { expect, it } from "vitest"
import { formatMoney } from "../../src/core/money"
import { send } from "../harness/host/server"
import {
  act,
  breakServer,
  dialog,
  lacks,
  openPeriod,
  openSubject,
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
import { createCustomer, get, post, record, shop, standingOf, subscribe, untilResults } from "./support/shop"

useDashboard()

it("grants a credit once although its answer was lost, shows it drawn, and voids a part", async () => {
  const subject = await createCustomer()
  await subscribe(subject)
  await openSubject(subject)
  await act("Grant credit")
  await dialog().getByLabel("Amount (USD)").fill("19.99")
  await page.route(/usage\/credits/, (route) => route.fetch().then(() => route.abort()), { times: 1 })
  await submit()
  await shows(dialog(), "This may not have been saved")
  await record(subject, 100)
  await submit()
  await toasts("An earlier attempt had already granted $19.99")
  await shows(region("Credits"), "$15.99 left of $19.99")

  await press("Void")
  await dialog().getByLabel("Amount (USD)").fill("5")
  await submit()
  await shows(region("Plan and quotas"), "$10.99")
  expect((await standingOf(subject)).balance.credits).toMatchObject([
    { amount: 1_999, drawn: 400, voided: 500 },
  ])
})

it("sets a subject's own limits through an outage, and returns to the plan's", async () => {
  const subject = await createCustomer()
  await subscribe(subject)
  await openSubject(subject)
  await act("Set limits")
  await dialog().getByLabel("Spend limit").fill("25")
  await press("Add a quota")
  await dialog().getByLabel("Meter").fill("sms")
  await dialog().getByLabel("Limit", { exact: true }).fill("900")
  await breakServer()
  await submit()
  await shows(dialog(), "The server could not be reached")
  await restoreServer()
  await submit()
  for (const text of ["0 / 900", "$0.00 of $25.00"]) await shows(region("Plan and quotas"), text)

  await act("Set limits")
  await dialog().getByLabel("Spend limit").fill("")
  await press("Remove Quota 1")
  await submit()
  await shows(region("Plan and quotas"), "0 / 500")
  await lacks(region("Plan and quotas"), "Spend limit")
})

it("shows a credit on the job's bill, and both in the month's revenue", async () => {
  const subject = await createCustomer({ first_name: "Swiss" })
  await subscribe(subject, { overrides: { currency: "chf" } })
  await post("/usage/credits", {
    subject,
    amount: 300,
    currency: "chf",
    paid: true,
    idempotencyKey: "bought",
  })
  await record(subject, 100)
  const { period } = await standingOf(subject)
  await post("/usage/subscriptions/cancel", { subject, effective: "now" })
  await untilResults(period.id, 1)
  await openPeriod(period.id)
  await shows(region("Result"), "Drawn from credit that the customer bought")

  await visit("/usage/revenue")
  await shows(region("Revenue"), formatMoney(1_100, "chf"))
  for (const amount of [1_000, 400, -300]) await shows(region("Billed in CHF"), formatMoney(amount, "chf"))
  await shows(region("Credits"), "Outstanding")
  await page.getByRole("link", { name: "Show these bills" }).click()
  await shows(region("Bills").getByRole("row", { name: "Swiss Nowak" }), formatMoney(1_100, "chf"))
})

it("shows a producer key once, and it works until it is revoked", async () => {
  await visit("/usage/keys")
  await press("Create key")
  await dialog().getByLabel("Name").fill("Gateway")
  await press("Add a meter")
  await dialog().getByLabel("Meter", { exact: true }).fill("sms")
  await submit()
  const token = await region("The key of Gateway").locator("code").innerText()
  const event = { meter: "sms", subject: "through-the-gateway", quantity: 1 }
  const sendEvent = async () =>
    (await send(`${shop.url}/admin/usage/events`, "POST", event, { "x-medusa-access-token": token })).status
  expect(await sendEvent()).toBeLessThan(300)
  expect((await get("/usage/producer-keys")).producerKeys).toMatchObject([
    { can: ["record"], meters: ["sms"] },
  ])
  await press("Hide")
  await lacks(page.locator("main"), token)

  await press("Revoke")
  await submit()
  await shows(region("Producer keys"), "Revoked")
  await expect.poll(sendEvent, { timeout: 30_000 }).toBe(401)
})

it.each([
  ["Plans", "plans"],
  ["Bills", "bills"],
  ["Revenue", "revenue"],
  ["Producer keys", "keys"],
])("says that %s could not be read, and reads it again", async (name, path) => {
  await breakServer(/\/admin\/usage/, 503)
  await visit(`/usage/${path}`)
  await shows(region(name), "The server failed or is busy")
  await restoreServer()
  await press("Try again")
  await lacks(region(name), "The server failed")
})
