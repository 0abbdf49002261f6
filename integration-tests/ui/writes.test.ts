import { beforeEach, describe, expect, it } from "vitest"
import {
  act,
  breakServer,
  button,
  choose,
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
} from "./support/browser"
import {
  billedByJob,
  createCustomer,
  get,
  openEnded,
  post,
  record,
  recordEarlier,
  resultsOf,
  standingOf,
  subscribe,
} from "./support/shop"

useDashboard()

let subject: string
beforeEach(async () => {
  subject = await createCustomer()
})

describe("a write that fails", () => {
  it("says so at once when offline, and is not sent on reconnecting", async () => {
    await subscribe(subject)
    await record(subject, 30)
    await openSubject(subject)
    await shows(region("Events"), "30")
    await page.context().setOffline(true)
    const attempts = [
      [() => press("Correct"), "Quantity to take back"],
      [() => press("Correct"), "Quantity to take back"],
      [() => act("Grant allowance"), "Quantity"],
    ] as const
    for (const [open, field] of attempts) {
      await open()
      await dialog().getByLabel(field).fill("10")
      await submit()
      await shows(dialog(), "The server could not be reached")
      await press("Go back")
    }
    await shows(region("Events"), "These figures may be out of date")

    const sent: string[] = []
    const note = (request) => request.method() === "POST" && sent.push(request.url())
    page.on("request", note)
    await page.context().setOffline(false)
    // Writes that were kept for later would go out before the page is read again.
    await lacks(region("Events"), "out of date")
    page.off("request", note)
    expect(sent).toEqual([])
    expect((await standingOf(subject)).quotas).toMatchObject([{ corrected: 0, granted: 0 }])
  })

  it.each([undefined, 503])("keeps the form and the invoice number (status %s)", async (status) => {
    const periodId = await billedByJob(subject)
    await openPeriod(periodId)
    await press("Mark as invoiced")
    await page.getByLabel("Invoice number").fill("FV/7")
    await breakServer(undefined, status)
    await submit()
    await page.getByText("These figures may be out of date").waitFor()
    await shows(dialog(), "This may not have been saved")

    await restoreServer()
    await submit()
    await shows(region("Result"), "Invoiced: FV/7")
    expect(await resultsOf(periodId)).toMatchObject([{ invoiceId: "FV/7" }])
  })

  it("counts once when only its answer was lost", async () => {
    await subscribe(subject)
    await openSubject(subject)
    await act("Grant allowance")
    await dialog().getByLabel("Quantity").fill("50")
    await page.route(/grants/, (route) => route.fetch().then(() => route.abort()), { times: 1 })
    await submit()
    await shows(dialog(), "This may not have been saved")
    await submit()
    await toasts("An earlier attempt had already granted 50")
    await shows(region("Plan and quotas"), "0 / 550")
  })
})

describe("a write that somebody else made first", () => {
  it("does not claim an invoice number that it could not save", async () => {
    const periodId = await billedByJob(subject)
    await openPeriod(periodId)
    await press("Mark as invoiced")
    await post(`/usage/results/${(await resultsOf(periodId))[0].id}/invoiced`, { invoiceId: "FV/1" })
    await page.getByLabel("Invoice number").fill("FV/2")
    await submit()
    await shows(dialog(), "(invoice number: FV/1). The first mark stands.")
    expect(await page.getByLabel("Invoice number").inputValue()).toBe("FV/2")
  })

  it("does not claim a close, whose confirmation names the customer and the amount", async () => {
    await recordEarlier(subject, 100)
    const periodId = await openEnded(subject)
    await openPeriod(periodId)
    await press("Close period")
    for (const text of ["Ada Nowak", "Amount to bill: $4.00", "Go back"]) await shows(dialog(), text)
    await post(`/usage/periods/${periodId}/close`)
    await submit()
    await toasts("The period had already been closed, at $4.00")
  })

  it("does not claim an erasure", async () => {
    await record(subject, 1)
    await openSubject(subject)
    await act("Erase subject")
    await dialog().getByRole("textbox").fill(subject)
    await post("/usage/erase", { subject })
    await submit()
    await toasts("Nothing was stored for Ada Nowak")
  })
})

describe("a subscription", () => {
  it("stays cancelled unless the cancellation is withdrawn by name", async () => {
    await subscribe(subject)
    await openSubject(subject)
    await act("Cancel subscription")
    await submit()
    await shows(region("Plan and quotas"), "Cancelled as of")

    await act("Change plan")
    await shows(dialog(), "This subscription is cancelled as of")
    await choose("Plan", "yen")
    await choose("Takes effect", "Now")
    await shows(dialog(), "Billed at once")
    expect(await button("Save plan").isDisabled()).toBe(true)
    await page.getByLabel("Withdraw the cancellation").check()
    await submit()
    await shows(region("Plan and quotas"), "¥")
    expect((await standingOf(subject)).subscription).toMatchObject({ plan: "yen", endsAt: null })
  })

  it("shows what a change will bill, and is not saved before that is known", async () => {
    await subscribe(subject)
    await record(subject, 100)
    await openSubject(subject)
    await act("Change plan")
    await choose("Plan", "pro")
    await shows(dialog(), "$50.00, billed on")
    await breakServer(/subscriptions\/preview/, 503)
    await choose("Takes effect", "Now")
    await shows(dialog(), "This could not be loaded")
    expect(await button("Save plan").isDisabled()).toBe(true)
    await restoreServer()
    await press("Try again", dialog())
    await shows(dialog(), "$4.00 for")
    expect((await standingOf(subject)).subscription).toMatchObject({ plan: "basic" })
    await submit()
    await toasts("Plan saved")
    const { periods } = await get("/usage/periods", { subject })
    expect(await get(`/usage/periods/${periods.at(-1).id}/preview`)).toMatchObject({ total: 400 })
  })

  it("is not changed from a page that has not seen its cancellation", async () => {
    await subscribe(subject)
    await openSubject(subject)
    await act("Change plan")
    await choose("Plan", "pro")
    const { subscription } = await post("/usage/subscriptions/cancel", { subject })
    await submit()
    await shows(dialog(), "It has changed since this page was loaded")
    await shows(dialog(), "This subscription is cancelled as of")
    expect((await standingOf(subject)).subscription).toEqual(subscription)
  })

  it("keeps its agreed prices, shows what is pending, and does not claim a change that is none", async () => {
    const overrides = { baseAmount: 700 }
    await subscribe(subject, { overrides })
    await openSubject(subject)
    await act("Change plan")
    await choose("Plan", "pro")
    await submit()
    await toasts("Plan saved")
    expect((await standingOf(subject)).subscription.pending).toMatchObject({ plan: "pro", overrides })

    await act("Change plan")
    await shows(dialog(), "A change to pro is scheduled for")
    await submit()
    await toasts("Nothing changed")
  })
})

it("shows what is left of a corrected event, and does not correct it twice", async () => {
  const key = await record(subject, 30)
  await openSubject(subject)
  await press("Correct")
  await page.getByLabel("Quantity to take back").fill("10")
  await post("/usage/corrections", { key, quantity: 10 })
  await submit()
  await shows(dialog(), "It has changed since this page was loaded")
  await shows(dialog(), "a quantity of 30, of which 20 is left")
  await press("Go back")
  await shows(region("Events").getByRole("row", { name: "Corrected" }), "30 20")

  await press("Correct")
  await submit()
  await toasts("Took back 20, which leaves 0")
  await shows(region("Events").getByRole("row", { name: "Corrected" }), "30 0")
  expect(await button("Correct").count()).toBe(0)
})

it("offers a grant on the exhausted quota, with its figures, and undoes it", async () => {
  const quotas = [
    { meter: "calls", limit: 500 },
    { meter: "sms", limit: 20 },
  ]
  await subscribe(subject, { overrides: { quotas } })
  await record(subject, 20)
  await openSubject(subject)
  await act("Grant allowance")
  await shows(dialog(), "20 / 20")
  await dialog().getByLabel("Quantity").fill("5")
  await shows(dialog(), "The limit rises from 20 to 25")
  await submit()
  await shows(region("Plan and quotas"), "20 / 25")
  expect(await get("/usage/quota", { subject, meter: "sms" })).toMatchObject({ allowed: true })

  await press("Undo grant")
  await submit()
  await toasts("Took back the grant of 5 on sms")
  await shows(region("Plan and quotas"), "20 / 20")
})
