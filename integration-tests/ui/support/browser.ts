import { type Browser, chromium, type Locator, type Page } from "playwright-core"
import { afterAll, afterEach, beforeAll, beforeEach, expect } from "vitest"
import { findOnPath } from "../../harness/child"
import { shop } from "./shop"

const PATIENCE_MS = 30_000

/** The signed-in tab of a file that has called `useDashboard`. */
export let page: Page

function launchChromium(): Promise<Browser> {
  const executablePath = findOnPath("chromium") ?? findOnPath("chromium-browser")
  if (!executablePath) throw new Error("Chromium is not on PATH. Install it: sudo apt-get install chromium")
  const offline = ["quic", "background-networking", "component-update", "sync"].map(
    (name) => `--disable-${name}`,
  )
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--no-first-run", ...offline] })
}

/** Gives each test of a file an English desktop dashboard, and fails it on any error in the browser. */
export function useDashboard(baseURL = shop.url): void {
  let browser: Browser
  const errors: string[] = []

  beforeAll(async () => {
    browser = await launchChromium()
    page = await browser.newPage({ baseURL, reducedMotion: "reduce" })
    page.setDefaultTimeout(PATIENCE_MS)
    const { token } = await (await page.request.post("/auth/user/emailpass", { data: shop.admin })).json()
    await page.request.post("/auth/session", { headers: { authorization: `Bearer ${token}` } })

    // A failed request is left out: the page has to show that itself, and many tests cause one.
    page.on("console", (message) => {
      if (message.type() === "error" && !message.text().startsWith("Failed to load resource"))
        errors.push(message.text())
    })
    page.on("pageerror", (error) => errors.push(error.message))
    page.on("dialog", (dialog) => errors.push(`A script ran: ${dialog.message()}`))
  })
  beforeEach(async () => {
    await restoreServer()
    await page.context().setOffline(false)
    await page.setViewportSize({ width: 1440, height: 900 })
    await setLanguage("en")
    // A page without requests of ours, so that nothing of the last test stays on screen.
    await visit("/settings/profile")
    await page.getByRole("heading", { name: "Profile" }).first().waitFor()
  })
  afterEach(() => expect(errors.splice(0)).toEqual([]))
  afterAll(() => browser?.close())
}

let language = "en"

export async function setLanguage(value: string) {
  if (value === language) return
  language = value
  await page.context().addCookies([{ name: "lng", value, url: shop.url }])
  await page.goto("about:blank")
}

/** Goes to a path of the dashboard as a link would, since loading the dashboard anew takes seconds. */
export async function visit(path: string) {
  if (page.url() === "about:blank") await page.goto(`/app${path}`)
  else
    await page.evaluate(
      `history.pushState(null, "", ${JSON.stringify(`/app${path}`)}); dispatchEvent(new PopStateEvent("popstate"))`,
    )
}

/** Answers these requests with `status`, or without one refuses their connection, until `restoreServer`. */
export const breakServer = (url = /\/admin\//, status?: number, message = "Out of order") =>
  page.route(url, (route) =>
    status ? route.fulfill({ status, json: { message } }) : route.abort("connectionrefused"),
  )
export const restoreServer = () => page.unrouteAll({ behavior: "ignoreErrors" })

export const openSubject = (id: string) => visit(`/usage/subjects/detail?${new URLSearchParams({ id })}`)
export const openPeriod = (id: string) => visit(`/usage/periods/${id}`)

export const region = (name: string) => page.getByRole("region", { name, exact: true })
/** The open form or confirmation. */
export const dialog = () => page.getByRole("dialog").or(page.getByRole("alertdialog"))
export const button = (name: string, within: Page | Locator = page) =>
  within.getByRole("button", { name, exact: true }).first()
export const press = (name: string, within?: Locator) => button(name, within).click()
export const submit = () => dialog().locator("[type=submit]").click()

const textOf = (where: Locator) => expect.poll(() => where.innerText(), { timeout: PATIENCE_MS })
export const shows = (where: Locator, text: string) => textOf(where).toContain(text)
export const lacks = (where: Locator, text: string) => textOf(where).not.toContain(text)
export const toasts = (text: string) => page.locator("[data-sonner-toast]", { hasText: text }).waitFor()

/** Picks from the menu of a subject's page. */
export async function act(name: string) {
  await press("Actions", page.locator("main"))
  await page.getByRole("menuitem", { name }).click()
}

export async function choose(label: string, option: string) {
  await page.getByRole("combobox", { name: label }).click()
  await page.getByRole("option", { name: option, exact: true }).click()
}

/** Types into a search box, and waits until the page has taken the text up. */
export async function search(label: string, text: string) {
  await page.getByRole("searchbox", { name: label }).fill(text)
  await page.waitForURL((url) => [...url.searchParams.values()].includes(text))
}
