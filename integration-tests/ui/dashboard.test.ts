import type { Browser, Locator, Page } from "playwright-core"
import { afterAll, afterEach, beforeAll, describe, expect, it } from "vitest"
import { dashboardRequests } from "../../bench/dashboard"
import { calendarWindow } from "../../src/core/calendar"
import { DAY_MS, HOUR_MS, iso, MINUTE_MS, type Window } from "../../src/core/time"
import { runCli } from "../support/cli"
import { type App, createTestApp, type Host } from "../support/host"
import { until } from "../support/until"
import { launchChromium, signIn } from "./browser"

const options = {
  flushIntervalMs: 100,
  plans: {
    basic: {
      currency: "usd",
      baseAmount: 1_000,
      rates: [{ meter: "sms", unitAmount: 4 }],
      quotas: [{ meter: "sms", limit: 500 }],
    },
    yen: { currency: "jpy", baseAmount: 1_500 },
  },
}

const LONGEST_RUN_MS = 5 * MINUTE_MS
const MARKUP = '../<img src=x onerror="alert(1)"> {{x}} $t(title) &?#%'

let app: App
let host: Host
let browser: Browser
let page: Page
let customerId: string
let lastMonth: Window
const errors: string[] = []

async function post(path: string, body: object) {
  const answer = await host.request("POST", `/admin${path}`, body)
  expect(answer.status, JSON.stringify(answer.body)).toBeLessThan(300)
  return answer.body
}

const record = (subject, quantity, idempotencyKey, occurredAt?) =>
  post("/usage/events?wait=true", {
    meter: "sms",
    subject,
    quantity,
    idempotencyKey,
    occurredAt,
    properties: { to: MARKUP },
  })

const region = (name: string) => page.getByRole("region", { name, exact: true })
const press = (name: string, within: Page | Locator = page) =>
  within.getByRole("button", { name, exact: true }).first().click()
const confirm = (name: string) => press(name, page.getByRole("alertdialog"))
const shows = (where: Locator, text: string) =>
  expect.poll(() => where.innerText(), { timeout: 60_000 }).toContain(text)
const openSubject = (id: string) => page.goto(`/app/usage/subjects/detail?${new URLSearchParams({ id })}`)

async function act(name: string) {
  await press("Actions")
  await page.getByRole("menuitem", { name }).click()
}

async function choose(label: string, option: string) {
  await page.getByRole("combobox", { name: label }).click()
  await page.getByRole("option", { name: option, exact: true }).click()
}

beforeAll(async () => {
  browser = await launchChromium()
  app = await createTestApp({ dashboard: true })
  // Without jobs, so that only the browser closes and adjusts.
  host = await app.start({ options, workerMode: "server" })
  page = await signIn(browser, host.url, app.admin)
  page.on(
    "console",
    (message) => message.type() === "error" && errors.push(`${message.text()} ${message.location().url}`),
  )
  page.on("pageerror", (error) => errors.push(error.message))
  page.on("dialog", (dialog) => errors.push(`A script ran: ${dialog.message()}`))
})

afterEach(() => expect(errors.splice(0)).toEqual([]))

afterAll(async () => {
  await browser?.close()
  await app?.close()
})

it("shows how to record a first event", async () => {
  await page.getByRole("link", { name: "Usage", exact: true }).click()
  await shows(region("Usage"), `curl -X POST ${host.url}/admin/usage/events`)
  await shows(region("Ingest"), "Healthy")

  // Side by side only if the dashboard's build has found the plugin's own styles.
  const [main, side] = await Promise.all([region("Usage").boundingBox(), region("Ingest").boundingBox()])
  expect(side!.y).toBe(main!.y)
})

describe("with usage", () => {
  beforeAll(async () => {
    // Server, database and browser each have a clock, and these tests need one month on all three.
    const monthIn = (ms: number) => calendarWindow(Date.now() + ms, "month").from
    await until("the month has turned", () => monthIn(-1_000) === monthIn(LONGEST_RUN_MS), 2 * LONGEST_RUN_MS)
    lastMonth = calendarWindow(monthIn(0) - 1, "month")
    customerId = (await post("/customers", { email: "disputed@example.com" })).customer.id
    await post("/usage/subscriptions", { subject: customerId, plan: "basic", anchor: iso(lastMonth.from) })
    await record(customerId, 100, "on-time", iso(lastMonth.from + DAY_MS))
    await record(customerId, 30, "today")
    await record(MARKUP, 7, "odd")
  })

  it("settles a dispute", async () => {
    const window = { startsAt: iso(lastMonth.from), endsAt: iso(lastMonth.to) }
    await post("/usage/periods/close", { subject: customerId, ...window })
    await record(customerId, 25, "delayed", iso(lastMonth.from + 9.5 * DAY_MS))

    await page.getByRole("link", { name: "Subjects", exact: true }).click()
    await page.getByRole("searchbox", { name: "Search by id" }).fill(customerId.slice(-8))
    await page.waitForURL(/search=/)
    await page.getByRole("link", { name: customerId }).click()
    await region("Periods").getByRole("link", { name: "Late usage" }).click()
    await shows(region("Result"), "100 × $0.04")

    await press("Verify")
    await shows(region("Verification"), "from $14.00 to $15.00. Outstanding: $1.00")
    await region("Verification").getByRole("link", { name: "10, 12:00 UTC" }).click()
    await region("Events").getByRole("row", { name: "Late" }).getByText("25", { exact: true }).waitFor()
    // What was recorded after one period's close is not late in the next.
    await press("Later month")
    await page.waitForURL(
      (url) => url.searchParams.get("to") !== iso(lastMonth.from + 9.5 * DAY_MS + HOUR_MS),
    )
    expect(page.url()).not.toContain("closedAt")

    await page.goBack()
    await page.goBack()
    await press("Adjust")
    await confirm("Adjust")
    await shows(region("Adjustment 1"), "$5.00 less $4.00 billed before")
    await press("Verify")
    await shows(region("Verification"), "nothing is outstanding")

    const [download] = await Promise.all([page.waitForEvent("download"), press("Evidence")])
    const verified = await runCli(["verify", await download.path()])
    expect(verified).toMatchObject({ code: 0, stdout: expect.stringContaining("15.00") })
  })

  it("keeps filters in the URL, and marks results as invoiced", async () => {
    await page.goto("/app/usage/periods")
    await choose("Status", "Not yet invoiced")
    await page.waitForURL(/status=uninvoiced/)
    await page.reload()
    await page.getByRole("row", { name: "$15.00" }).click()
    for (const result of ["Result", "Adjustment 1"]) {
      await press("Mark as invoiced", region(result))
      await press("Save")
      await shows(region(result), "Invoiced")
    }
    await page.goBack()
    await shows(region("Periods"), "No period matches")
  })

  it("says why a running period cannot close, from the customer's page", async () => {
    await page.goto(`/app/customers/${customerId}`)
    await shows(region("Usage"), "$11.20")
    await region("Usage").locator("a[href*=periods]").click()
    await page.getByText("It cannot close before").waitFor()
    expect(await page.getByRole("button", { name: "Close period" }).isDisabled()).toBe(true)
  })

  it("corrects an event found by its key, grants allowance and changes the plan", async () => {
    await openSubject(customerId)
    await page.getByRole("searchbox", { name: "Find by idempotency key" }).fill("today")
    await page.waitForURL(/key=today/)
    await press("Correct")
    await page.getByLabel("Quantity to take back").fill("10")
    await press("Save")
    await shows(region("Plan and quotas"), "20 / 500")

    await act("Grant allowance")
    await page.getByLabel("Quantity").fill("50")
    await press("Save")
    await shows(region("Plan and quotas"), "20 / 550")

    await act("Change plan")
    await choose("Plan", "yen")
    await choose("Takes effect", "Now: end the running period and bill it")
    await press("Save")
    await shows(region("Plan and quotas"), "¥1,500")

    await region("Periods").getByRole("link").nth(1).click()
    await shows(region("Amount so far"), "$10.80")
    await press("Close period")
    await confirm("Close")
    await shows(region("Result"), "$10.80")
  })

  it("shows users' text as text, then clears and erases its subject", async () => {
    await page.goto("/app/usage")
    await region("sms").getByText("27", { exact: true }).first().waitFor()
    await region("Usage on no bill").getByRole("link", { name: MARKUP }).click()
    await shows(page.getByRole("heading", { level: 1 }), MARKUP)
    await choose("Split by property", "By to")
    await shows(page.getByRole("combobox", { name: "Split by property" }), "By to")
    await page.locator(".recharts-bar-rectangle path").first().click()
    await page.waitForURL(/properties=/)
    await shows(region("Events"), `to: ${MARKUP}`)

    await act("Clear history")
    await shows(page.getByRole("alertdialog"), "The events themselves stay")
    await confirm("Clear")
    await page.getByText("History cleared").waitFor()
    await act("Erase subject")
    await shows(page.getByRole("alertdialog"), "Its results stay")
    await page.getByRole("alertdialog").getByRole("textbox").fill(MARKUP)
    await confirm("Erase")
    await shows(region("Subjects"), customerId)
    await expect.poll(() => region("Subjects").innerText(), { timeout: 60_000 }).not.toContain(MARKUP)
  })

  it("claims nothing that it could not load, and reads it all again with one button", async () => {
    const refuse = (url: RegExp) =>
      page.route(url, (route) => route.fulfill({ status: 403, json: { message: "Not for this role" } }))

    await refuse(/\/admin\/usage/)
    await page.goto("/app/usage")
    for (const name of ["Usage", "Ingest", "Not counted"]) await shows(region(name), "Not for this role")
    expect(await page.getByText("Failing").count()).toBe(0)
    await page.unrouteAll()

    // Without the settings, a peak would be drawn as a sum.
    await refuse(/\/admin\/usage\/(overview\/settings|periods)/)
    await openSubject(customerId)
    for (const name of ["Usage", "Periods"]) await shows(region(name), "Not for this role")
    await page.unrouteAll()
    await press("Try again", region("Periods"))
    await shows(region("Periods"), "$15.00")
    await region("Usage").getByRole("alert").waitFor({ state: "detached" })
    expect(errors.splice(0).filter((error) => !error.includes("403"))).toEqual([])
  })

  it("answers every request that the benchmark times", async () => {
    const { periods } = (await host.request("GET", "/admin/usage/periods")).body
    for (const { name, path } of dashboardRequests(lastMonth, customerId, periods[0].id, { meter: "sms" })) {
      expect((await host.request("GET", path)).status, name).toBe(200)
    }
  })

  it("says what failed, in Polish too", async () => {
    await page.context().addCookies([{ name: "lng", value: "pl", url: host.url }])
    await page.goto("/app/usage/periods/uprd_missing")
    await shows(region("Okres").getByRole("alert"), "No period has the id uprd_missing")
    expect(errors.splice(0)).toEqual([expect.stringContaining("404")])
  })
})
