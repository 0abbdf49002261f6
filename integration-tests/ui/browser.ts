import { type Browser, chromium, type Page } from "playwright-core"
import { findOnPath } from "../harness/child"

export function launchChromium(): Promise<Browser> {
  const executablePath = findOnPath("chromium") ?? findOnPath("chromium-browser")
  if (!executablePath) throw new Error("Chromium is not on PATH. Install it: sudo apt-get install chromium")
  const offline = ["quic", "background-networking", "component-update", "sync"].map(
    (name) => `--disable-${name}`,
  )
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--no-first-run", ...offline] })
}

export async function signIn(
  browser: Browser,
  url: string,
  login: { email: string; password: string },
): Promise<Page> {
  const page = await browser.newPage({ baseURL: url, viewport: { width: 1440, height: 900 } })
  page.setDefaultTimeout(60_000)
  await page.goto("/app/login")
  await page.locator("[name=email]").fill(login.email)
  await page.locator("[name=password]").fill(login.password)
  await page.locator("[type=submit]").click()
  await page.waitForURL("**/app/orders")
  return page
}
