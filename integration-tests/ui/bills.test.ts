import { beforeEach, expect, it } from "vitest"
import { dashboardRequests } from "../../bench/dashboard"
import { runCli } from "../support/cli"
import {
  button,
  choose,
  dialog,
  openPeriod,
  page,
  press,
  region,
  search,
  shows,
  submit,
  useDashboard,
  visit,
} from "./support/browser"
import {
  billedByJob,
  createCustomer,
  daysAgo,
  openEnded,
  record,
  recordEarlier,
  shop,
  subscribe,
  untilResults,
} from "./support/shop"

useDashboard()

let subject: string
beforeEach(async () => {
  subject = await createCustomer()
})

it("settles a dispute", async () => {
  await recordEarlier(subject, 100)
  const periodId = await billedByJob(subject)
  await recordEarlier(subject, 25)
  await untilResults(periodId, 2)
  await openPeriod(periodId)
  await shows(region("Result"), "100 × $0.04")
  await shows(region("Adjustment 1"), "$5.00 less $4.00 billed before")
  await press("Verify")
  await shows(region("Verification"), "nothing is outstanding")

  // The job adjusts a period once a day, so this one waits for the browser.
  await recordEarlier(subject, 50, { occurredAt: daysAgo(20) })
  await page.evaluate(`for (const type of ["offline", "online"]) dispatchEvent(new Event(type))`)
  await page.getByText("Events arrived after the close").waitFor()
  expect(await region("Verification").count()).toBe(0)

  await press("Verify")
  await shows(region("Verification"), "from $14.00 to $17.00. Outstanding: $2.00")
  await region("Verification").getByRole("link").last().click()
  await shows(region("Events").getByRole("row", { name: "Late" }), "50")
  // What was recorded after one period's close is not late in another.
  await press("Earlier month")
  await page.waitForURL((url) => !url.searchParams.has("closedAt"))

  await openPeriod(periodId)
  await press("Adjust")
  await shows(dialog(), "Amount to bill: $2.00")
  await submit()
  await shows(region("Adjustment 2"), "$7.00 less $5.00 billed before")

  const [download] = await Promise.all([page.waitForEvent("download"), press("Evidence")])
  const verified = await runCli(["verify", await download.path()])
  expect(verified).toMatchObject({ code: 0, stdout: expect.stringContaining("17.00") })
})

it("lists what is not yet invoiced, apart from what is", async () => {
  await recordEarlier(subject, 100)
  const periodId = await billedByJob(subject)
  await recordEarlier(subject, 25)
  await untilResults(periodId, 2)

  await visit(`/usage/periods?subject=${subject}`)
  await choose("Status", "Not yet invoiced")
  await page.waitForURL(/status=uninvoiced/)
  await page.reload()
  for (const [row, result] of [
    ["Not invoiced $15.00 $15.00", "Result"],
    ["Partly invoiced $15.00 $1.00", "Adjustment 1"],
  ]) {
    await page.getByRole("row", { name: row }).click()
    await press("Mark as invoiced", region(result))
    await submit()
    await shows(region(result), "Invoiced")
    await page.goBack()
  }
  await shows(region("Periods"), "No period matches")
  await choose("Status", "Closed")
  await page.getByRole("row", { name: "Closed Invoiced $15.00 $0.00" }).waitFor()
})

it("filters for periods that are due or have late usage, among those of a company", async () => {
  const company = { company_name: "Filtered Ltd" }
  const due = await createCustomer({ ...company, first_name: "Due" })
  const late = await createCustomer({ ...company, first_name: "Tardy" })
  await openEnded(due)
  await openEnded(subject)
  const periodId = await billedByJob(late)
  await recordEarlier(late, 1)
  await untilResults(periodId, 2)
  await recordEarlier(late, 1)

  await visit("/usage/periods")
  await search("Name, email, company or id", "filtered")
  const rows = () => expect.poll(() => page.locator("tbody tr").allInnerTexts(), { timeout: 30_000 })
  await rows().toHaveLength(3)
  await choose("Status", "Ready to close")
  await rows().toEqual([expect.stringContaining("Due Nowak")])
  await choose("Status", "Late usage")
  await rows().toEqual([expect.stringMatching(/Tardy Nowak.*Late usage/s)])
})

it("shows a bill's rounding and a top-up taken back, and links a quantity to the same total", async () => {
  const rates = [
    { meter: "sms", where: { to: "us" }, unitAmount: 4 },
    { meter: "sms", unitAmount: 7, perUnits: 1_000 },
  ]
  await recordEarlier(subject, 10, { properties: { to: "us" } })
  await recordEarlier(subject, 1_234, { properties: { to: "pl" } })
  const periodId = await billedByJob(subject, { overrides: { rates, minimumAmount: 2_000 } })
  await recordEarlier(subject, 766)
  await untilResults(periodId, 2)

  await openPeriod(periodId)
  await shows(region("Result"), "$0.08638, rounded down to $0.08")
  await shows(region("Adjustment 1"), "Takes back an earlier top-up")
  await region("Adjustment 1").getByRole("link", { name: "2,000 in all" }).click()
  await region("Usage").getByText("2,000", { exact: true }).waitFor()
  expect(await region("Events").innerText()).not.toContain("to: us")

  await page.goBack()
  await region("Result").getByRole("link", { name: "1,234" }).click()
  await shows(region("Usage"), "The bill counted 1,234")
  await shows(region("Events").getByRole("row", { name: "Late" }), "766")
})

it("says why a running period cannot close, from the customer's page", async () => {
  await subscribe(subject)
  await record(subject, 30)
  await visit(`/customers/${subject}`)
  await shows(region("Usage"), "$11.20")
  await region("Usage").locator("a[href*=periods]").click()
  await page.getByText("It cannot close before").waitFor()
  expect(await button("Close period").isDisabled()).toBe(true)
})

it("answers every request that the benchmark times", async () => {
  const window = { from: daysAgo(40), to: daysAgo(10) }
  for (const { name, path } of dashboardRequests(window, subject, await openEnded(subject), {
    meter: "sms",
  })) {
    expect((await page.request.get(shop.url + path)).status(), name).toBe(200)
  }
})
