import { expect, it } from "vitest"
import {
  breakServer,
  lacks,
  openPeriod,
  openSubject,
  page,
  press,
  region,
  restoreServer,
  setLanguage,
  shows,
  useDashboard,
  visit,
} from "./support/browser"
import { billedByJob, createCustomer, record, recordEarlier, shop } from "./support/shop"

useDashboard()

it("claims nothing that it could not load, and reads it all again with one button", async () => {
  const subject = await createCustomer()
  await record(subject, 1)
  await breakServer(/\/admin\/usage/, 403)
  await page.goto("/app/usage")
  for (const name of ["Usage", "Ingest", "Needs attention"])
    await shows(region(name), "Your role does not allow this")
  expect(await page.getByText("Failing").count()).toBe(0)
  await restoreServer()

  // Without the settings, a peak would be drawn as a sum.
  await breakServer(/\/admin\/usage\/(overview\/settings|periods)/, 403)
  await openSubject(subject)
  for (const name of ["Usage", "Periods"]) await shows(region(name), "This could not be loaded")
  await restoreServer()
  await press("Try again", region("Periods"))
  await shows(region("Periods"), "No periods yet")
  await region("Usage").getByRole("alert").waitFor({ state: "detached" })
})

it("keeps the customer's widget when the API fails", async () => {
  await breakServer(/\/admin\/usage/, 503)
  await visit(`/customers/${await createCustomer()}`)
  await shows(region("Usage"), "The server failed or is busy")
})

it("says what failed in Polish, with the server's English on request", async () => {
  await setLanguage("pl")
  await openPeriod("uprd_missing")
  const alert = page.locator("main").getByRole("alert")
  await shows(alert, "Nie znaleziono")
  await lacks(alert, "No period")
  await alert.getByText("Komunikat serwera").click()
  await shows(alert, "No period has the id uprd_missing")
})

it("leads from an expired session through the login and back", async () => {
  const subject = await createCustomer()
  await record(subject, 1)
  await openSubject(subject)
  await shows(region("Events"), "Correct")
  await page.context().clearCookies()
  await press("Earlier month")
  await region("Events").getByRole("link", { name: "Sign in again" }).click()
  await page.locator("[name=email]").fill(shop.admin.email)
  await page.locator("[name=password]").fill(shop.admin.password)
  await page.locator("[type=submit]").click()
  await shows(region("Events"), "No events in this range")
  expect(page.url()).toContain(subject)
})

it("cuts nothing off on a phone", async () => {
  const subject = "a_subject_".repeat(19)
  const meter = "a_meter_".repeat(23)
  await recordEarlier(subject, 123_456_789_012, { meter })
  await record(subject, 123_456_789_012, { meter })
  const overrides = { rates: [{ meter, unitAmount: 7 }], quotas: [{ meter, limit: 999_999_999_999 }] }
  const periodId = await billedByJob(subject, { overrides })

  await page.setViewportSize({ width: 390, height: 800 })
  const pages = [
    ["", "Usage"],
    ["/subjects?search=a_subject", "Subjects"],
    [`/subjects/detail?id=${subject}`, subject],
    ["/periods?q=a_subject", "Periods"],
    [`/periods/${periodId}`, "UTC"],
  ]
  for (const [path, heading] of pages) {
    await visit(`/usage${path}`)
    await page.getByRole("heading", { level: 1, name: heading }).waitFor()
    await shows(page.locator("main"), path.startsWith("/periods") ? "$8,641,975,240.84" : meter)
    await page.locator("[aria-busy]").first().waitFor({ state: "detached" })
    const cutOff =
      await page.evaluate(`[...document.querySelectorAll("main, main [role=region], main :has(> table)")]
      .filter((box) => box.scrollWidth > box.clientWidth).map((box) => box.innerText.slice(0, 40))`)
    expect(cutOff, path).toEqual([])
  }
})
