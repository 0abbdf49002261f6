import type { TestProject } from "vitest/node"
import { type App, createApp } from "../../harness/host"
import { startPostgres } from "../../harness/postgres"

declare module "vitest" {
  interface ProvidedContext {
    shop: { url: string } & Pick<App, "apiKey" | "admin">
  }
}

const sms = { meter: "sms", unitAmount: 4 }

const options = {
  flushIntervalMs: 100,
  // For periods opened by hand, which the billing job leaves for the browser to close.
  billing: { currency: "usd", rates: [sms] },
  plans: {
    basic: { currency: "usd", baseAmount: 1_000, rates: [sms], quotas: [{ meter: "sms", limit: 500 }] },
    pro: { currency: "usd", baseAmount: 5_000, rates: [sms] },
    yen: { currency: "jpy", baseAmount: 1_500 },
  },
}

/** One build and one running shop for every file. Tests keep out of each other's way by having their own subjects. */
export default async function setup(project: TestProject): Promise<() => Promise<void>> {
  await using started = new AsyncDisposableStack()
  const postgres = started.adopt(await startPostgres(), (server) => server.close())
  const app = started.adopt(await createApp({ postgresUrl: postgres.url, dashboard: true }), (one) =>
    one.close(),
  )
  const { url } = await app.start({ options, env: { USAGE_BILLING_CRON: "*/2 * * * * *" } })
  project.provide("shop", { url, apiKey: app.apiKey, admin: app.admin })

  const running = started.move()
  return () => running.disposeAsync()
}
