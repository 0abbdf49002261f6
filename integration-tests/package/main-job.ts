import assert from "node:assert/strict"
import { freePort } from "../harness/free-port"
import { ADMIN, apiKeyOf } from "../harness/host/migrated-database"
import { type Host, listenOn, whenListening } from "../harness/host/server"
import { createDatabase } from "../harness/postgres"
import { usageUrl } from "../support/routes"
import { NPX, scratchDir } from "./folder"
import { BUILD_DIR, type Shop } from "./shop"

const MARCH = { from: "2026-03-01T00:00:00Z", to: "2026-04-01T00:00:00Z" }
const BILLING = { currency: "usd", closeDelayMs: 0, rates: [{ meter: "sms", unitAmount: 4 }] }

/** From an empty database to a bill that checks out offline, on the shop's production build. */
export async function runMainJob(shop: Shop, postgresUrl: string, config: object = {}): Promise<void> {
  await using cleanup = new AsyncDisposableStack()
  const database = await createDatabase(postgresUrl)
  cleanup.defer(database.drop)
  const env = {
    DATABASE_URL: database.url,
    HOST_PLUGIN_OPTIONS: JSON.stringify({ billing: BILLING, journalDir: scratchDir() }),
    HOST_CONFIG: JSON.stringify(config),
    HOST_DASHBOARD: "true",
  }
  await shop.run([...NPX, "medusa", "db:migrate"], env)
  await shop.run([...NPX, "medusa", "exec", "src/scripts/seed.ts", ADMIN.email, ADMIN.password], env)
  const apiKey = await apiKeyOf(database.url)

  const port = await freePort()
  const command = [`${shop.dir}/node_modules/.bin/medusa`, "start", ...listenOn(port)]
  const child = shop.start(command, { ...env, NODE_ENV: "production" }, BUILD_DIR)
  const host = await whenListening(child, port, apiKey)
  cleanup.defer(async () => void (await host.stop()))
  try {
    assert.match((await host.request("GET", "/app")).body, /<div id="medusa">/)
    await checkOffline(shop, await recordAndBill(host))
  } catch (error) {
    console.error(host.logs())
    throw error
  }
}

/** Returns the evidence of the closed period. */
async function recordAndBill(host: Host): Promise<string> {
  const call = async (method: string, path: string, body?: unknown) => {
    const answer = await host.request(method, path, body)
    assert(answer.status < 300, `${method} ${path} answered ${answer.status}: ${JSON.stringify(answer.body)}`)
    return answer.body
  }
  const sms = { meter: "sms", subject: "cus_01" }
  const ways = { "/admin/shop/service": 1, "/admin/shop/workflow": 20, "/admin/usage/events": 300 }
  for (const [path, quantity] of Object.entries(ways)) {
    const events = [{ ...sms, quantity, occurredAt: "2026-03-09T10:00:00Z", idempotencyKey: path }]
    await call("POST", path, { events })
    await call("POST", path, { events })
  }
  const anonymous = await host.request("GET", "/admin/usage", undefined, { authorization: undefined })
  assert.equal(anonymous.status, 401)

  const { total, eventCount } = await call("GET", usageUrl("/aggregate", { ...sms, ...MARCH }))
  assert.deepEqual({ total, eventCount }, { total: 321, eventCount: 3 })

  const period = { subject: sms.subject, startsAt: MARCH.from, endsAt: MARCH.to }
  const { result } = await call("POST", "/admin/usage/periods/close", period)
  assert.equal(result.total, 1284)
  await host.waitForLog(`Invoicing ${result.id} for 1284`)

  const { matches, intact, settled } = await call("GET", `/admin/usage/periods/${result.periodId}/verify`)
  assert.deepEqual({ matches, intact, settled }, { matches: true, intact: true, settled: true })
  return call("GET", `/admin/usage/periods/${result.periodId}/evidence`)
}

async function checkOffline(shop: Shop, evidence: string): Promise<void> {
  const verify = [...NPX, "medusa-usage", "verify", "evidence.ndjson"]
  shop.write("evidence.ndjson", evidence)
  assert.match(await shop.run(verify), /12\.84/)

  shop.write("evidence.ndjson", evidence.replace('"quantity":300', '"quantity":299'))
  await assert.rejects(shop.run(verify), /FAILED: this file does not prove its amounts/)
}
