import fs from "node:fs"
import { parseArgs } from "node:util"
import { createApp } from "../integration-tests/harness/host"
import { startPostgres } from "../integration-tests/harness/postgres"
import { calendarWindow } from "../src/core/calendar"
import { OPTIONS } from "./options"
import { billMonth, leaveWorkToDo } from "./scenes/billing"
import { tryToResetAQuota } from "./scenes/clear-history"
import { runOutAndTopUp } from "./scenes/credits"
import { collectAnOrder } from "./scenes/orders"
import { runTheBusiness } from "./scenes/plans"
import { recordUsage } from "./scenes/recording"
import { heading, stageOn } from "./stage"

// Options reach the shop as JSON, which cannot hold the storefront's function.
const CONFIG = fs
  .readFileSync(`${__dirname}/../integration-tests/host/medusa-config.ts`, "utf8")
  .replace(
    "export default",
    "options.storefront = { subject: (customerId) => customerId, spendLimit: true }\nexport default",
  )

async function main(): Promise<void> {
  const { serve } = parseArgs({ options: { serve: { type: "boolean" } } }).values
  console.log(
    `Starting PostgreSQL and Medusa. The first run migrates${serve ? " and builds" : ""}, which takes a while.`,
  )
  const postgres = await startPostgres()
  const app = await createApp({
    postgresUrl: postgres.url,
    sources: [`${__dirname}/shop`],
    files: { "medusa-config.ts": CONFIG },
    dashboard: serve,
  })
  const providers = [{ resolve: "./src/modules/demo-pay", id: "card" }]
  const config = { modules: [{ resolve: "@medusajs/medusa/payment", options: { providers } }] }
  // A server runs no jobs, so nothing closes or adjusts a period before you have seen it.
  const host = await app.start({ options: OPTIONS, config, workerMode: "server" })
  const stage = stageOn(host, app.databaseUrl)

  const lastMonth = calendarWindow(calendarWindow(Date.now(), "month").from - 1, "month")
  const since = calendarWindow(lastMonth.from - 1, "month").from
  await recordUsage(stage, since, lastMonth)
  await billMonth(stage, since, lastMonth)
  await tryToResetAQuota(stage)
  await runOutAndTopUp(stage)
  await collectAnOrder(stage)

  if (serve) {
    const disputed = await leaveWorkToDo(stage, lastMonth)
    await runTheBusiness(stage)
    const body = { events: [{ meter: "sms", subject: "cus_atlas", quantity: 1, idempotencyKey: "hello-1" }] }
    heading("Your turn")
    console.log(`  Dashboard  ${host.url}/app/usage
  Login      ${app.admin.email} / ${app.admin.password}
  A dispute  ${host.url}/app/usage/periods/${disputed}

  curl -X POST ${host.url}/admin/usage/events -H "x-medusa-access-token: ${app.apiKey}" -H "content-type: application/json" -d '${JSON.stringify(body)}'

Ctrl-C stops it and removes its database.`)
    await host.exited
    throw new Error(`Medusa ended:\n${host.logs()}`)
  }
  await host.stop()
  await app.close()
  await postgres.close()
  console.log("\nTo look around in the dashboard: npm run demo -- --serve")
}

main().catch((error) => {
  console.error(error instanceof Error ? error.message : error)
  process.exit(1)
})
