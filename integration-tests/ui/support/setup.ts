import type { TestProject } from "vitest/node"
import { startClickHouse } from "../../harness/clickhouse"
import { type App, createApp } from "../../harness/host"
import { startPostgres, WITHOUT_SYNC } from "../../harness/postgres"

declare module "vitest" {
  interface ProvidedContext {
    shop: { url: string; ordersUrl: string } & Pick<App, "apiKey" | "admin">
  }
}

const sms = { meter: "sms", unitAmount: 4 }

const options = {
  flushIntervalMs: 100,
  meters: { clicks: { sink: "clickhouse" } },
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
  const postgres = started.adopt(await startPostgres(WITHOUT_SYNC), (server) => server.close())
  const app = started.adopt(await createApp({ postgresUrl: postgres.url, dashboard: true }), (one) =>
    one.close(),
  )
  const clickhouse = started.adopt(await startClickHouse(), (server) => server.close())
  const database = started.adopt(await clickhouse.createDatabase(), (one) => one.drop())
  const providers = [
    { resolve: "medusa-usage/providers/clickhouse", id: "clickhouse", options: database.options },
  ]
  const [{ url }, withOrders] = await Promise.all([
    app.start({ options: { ...options, providers }, env: { USAGE_BILLING_CRON: "*/2 * * * * *" } }),
    // Only the results that this second server writes become orders, so the others can still be marked as invoiced.
    app.start({ options: { ...options, providers, orders: {} }, workerMode: "server" }),
  ])
  project.provide("shop", { url, ordersUrl: withOrders.url, apiKey: app.apiKey, admin: app.admin })

  const running = started.move()
  return () => running.disposeAsync()
}
