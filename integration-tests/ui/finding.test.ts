import { expect, it } from "vitest"
import {
  act,
  choose,
  dialog,
  lacks,
  openSubject,
  page,
  press,
  region,
  search,
  shows,
  submit,
  toasts,
  useDashboard,
  visit,
} from "./support/browser"
import { createCustomer, daysAgo, post, record, shop } from "./support/shop"

useDashboard()

const MARKUP = '../<img src=x onerror="alert(1)"> {{x}} $t(title) &?#%'

it("shows how to record a first event", async () => {
  await visit("/usage?month=2001-01")
  await shows(region("Usage"), `curl -X POST ${shop.url}/admin/usage/events`)
  await shows(region("Ingest"), "Healthy")

  // Side by side only if the dashboard's build has found the plugin's own styles.
  const [main, side] = await Promise.all([region("Usage").boundingBox(), region("Ingest").boundingBox()])
  expect(side!.y).toBe(main!.y)
})

it("finds a customer by name, email, company or id, and links to them", async () => {
  const subject = await createCustomer({
    first_name: "Zofia",
    last_name: "Wrona",
    email: "zw@example.org",
    company_name: "Kruk Labs",
  })
  await record(subject, 1)
  await record("not-a-customer", 1)
  await visit("/usage/subjects")
  for (const text of ["zofia wrona", "zw@example", "kruk", subject.slice(-12)]) {
    await search("Name, email, company or id", "not-a-cust")
    await lacks(region("Subjects"), "Zofia")
    await search("Name, email, company or id", text)
    await page.getByRole("row", { name: "Zofia Wrona Kruk Labs · zw@example.org" }).waitFor()
  }
  await page.getByRole("link", { name: "Zofia Wrona" }).click()
  await page.getByRole("link", { name: "Open customer" }).click()
  await page.waitForURL(`**/app/customers/${subject}`)
})

it("finds an event by any kind of key, on any meter", async () => {
  const subject = await createCustomer()
  const event = (meter: string) => ({ meter, subject, quantity: 1 })
  await record(subject, 1, { meter: "a_first" })
  const key = await record(subject, 1, { meter: "by_key", occurredAt: daysAgo(400) })
  await record(subject, 1, { meter: "by_field", idempotencyKey: "order-1" })
  await post("/usage/events?wait=true", event("by_header"), { "idempotency-key": "call-1" })
  const { reservationId } = await post("/usage/reserve", { ...event("by_hold"), idempotencyKey: "job-1" })
  await post("/usage/settle", { reservationId, events: [event("by_hold")] })
  const cloudEvent = { specversion: "1.0", id: "ce-1", source: "/gateway", type: "by_cloud", subject }
  await post("/usage/events?wait=true", cloudEvent, { "content-type": "application/cloudevents+json" })

  await openSubject(subject)
  const searches = {
    [key]: "by_key",
    "order-1": "by_field",
    "call-1": "by_header",
    "job-1": "by_hold",
    "ce-1": "by_cloud",
    nothing: "No event",
  }
  for (const [text, found] of Object.entries(searches)) {
    await search("Find by key or id", text)
    await shows(region("Events"), found)
  }
})

it("lists the newest events first, and comes back to the same page", async () => {
  const subject = await createCustomer()
  const events = Array.from({ length: 30 }, (_, index) => ({
    meter: "sms",
    subject,
    quantity: 1_001 + index,
    occurredAt: daysAgo(index + 1),
  }))
  await post("/usage/events?wait=true", events)
  await visit(`/usage/subjects/detail?id=${subject}&from=${daysAgo(40)}&to=${daysAgo(0)}`)
  const firstRow = region("Events").locator("tbody tr").first()
  await shows(firstRow, "1,001")
  await press("Next")
  await shows(firstRow, "1,026")
  await page.getByRole("link", { name: "Open customer" }).click()
  await page.waitForURL(/customers/)
  await page.goBack()
  await shows(firstRow, "1,026")
  await press("Prev")
  await shows(firstRow, "1,001")
})

it("links a conflict to the event that was counted", async () => {
  const subject = await createCustomer({ first_name: "Retried" })
  await record(subject, 111, { idempotencyKey: "twice", occurredAt: daysAgo(90) })
  await record(subject, 222, { idempotencyKey: "twice" })
  await visit("/usage")
  await region("Needs attention").getByRole("link", { name: "Retried Nowak" }).click()
  await shows(region("Events"), "111")
})

it("shows users' text as text, then clears and erases its subject", async () => {
  await record(MARKUP, 7, { occurredAt: "2021-03-04T05:06:07Z", properties: { to: MARKUP } })
  await visit("/usage?month=2021-03")
  await region("sms").getByText("7", { exact: true }).first().waitFor()
  await region("Usage on no bill").getByRole("link", { name: MARKUP }).click()
  await shows(page.getByRole("heading", { level: 1 }), MARKUP)
  await choose("Split by property", "By to")
  await shows(page.getByRole("combobox", { name: "Split by property" }), "By to")
  await page.locator(".recharts-bar-rectangle path").first().click()
  await page.waitForURL(/properties=/)
  await shows(region("Events"), `to: ${MARKUP}`)

  await act("Clear history")
  await shows(dialog(), "The events themselves stay")
  await submit()
  await toasts("History cleared")
  await act("Erase subject")
  await dialog().getByLabel(`Type ${MARKUP} to confirm`).fill(MARKUP)
  await submit()
  await toasts("Subject erased")
  await search("Name, email, company or id", "onerror")
  await shows(region("Subjects"), "No subject matches")
})
