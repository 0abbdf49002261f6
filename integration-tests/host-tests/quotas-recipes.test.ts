import { runInNewContext } from "node:vm"
import { generateJwtToken } from "@medusajs/framework/utils"
import { afterAll, beforeAll, beforeEach, expect, it } from "vitest"
import { query } from "../harness/postgres"
import { clearOfMidnight, tablesHolding } from "../module/quota-support"
import { filesOf, samplesOf } from "../support/docs"
import { type App, createTestApp, type Host } from "../support/host"
import { ALL_TIME, usageUrl } from "../support/routes"

const files = filesOf(
  "docs/guides/quotas.md",
  "docs/guides/reservations.md",
  "docs/guides/metered-tables.md",
  "docs/guides/privacy.md",
)
const configuration = samplesOf("docs/guides/quotas.md").find(({ code }) =>
  code.startsWith("// medusa-config.ts"),
)!.code

let app: App
let host: Host
const sql = (text: string, values?: unknown[]) => query(app.databaseUrl, text, values)

beforeAll(async () => {
  app = await createTestApp({ sources: [`${__dirname}/fixtures/quota-recipes`], files })
  const settings = {
    options: { ...runInNewContext(`${configuration}; options`), flushIntervalMs: 200 },
    config: { modules: [{ resolve: "./src/modules/calls" }] },
  }
  await app.migrate(settings)
  host = await app.start(settings)
})
afterAll(() => app?.close())
beforeEach(clearOfMidnight)

function customer(id: string) {
  const token = generateJwtToken(
    { actor_id: id, actor_type: "customer" },
    { secret: "test-host", expiresIn: "1h" },
  )
  return (method: string, path: string, body?: object) =>
    host.request(method, `/service${path}`, body, { authorization: `Bearer ${token}` })
}

const admin = async (path: string, parameters: Record<string, string>) =>
  (await host.request("GET", usageUrl(path, parameters))).body
const subscribe = (subject: string) =>
  host.request("POST", "/admin/usage/subscriptions", { subject, plan: "pro" })

it("gives a free tier, warns on the way to its end, and lifts it with a plan", async () => {
  const request = customer("cus_free")
  const answers = await Promise.all(Array.from({ length: 25 }, () => request("GET", "/search")))
  expect(answers.map(({ status }) => status).sort()).toEqual([...Array(20).fill(200), ...Array(5).fill(429)])
  await host.waitForLog("cus_free is at 80% of searches")
  await host.waitForLog("cus_free is at 100% of searches")

  await subscribe("cus_free")
  expect((await request("GET", "/search")).headers.get("ratelimit-remaining")).toBe("4979")
})

it("reserves for a model's call, bills what it used, and clears its prompts", async () => {
  const request = customer("cus_llm")
  const complete = async (prompt: string) => (await request("POST", "/complete", { prompt })).status
  const statuses = []
  for (const prompt of ["my secret plan", "fail", "a b c", "d", "e"]) statuses.push(await complete(prompt))
  expect(statuses).toEqual([200, 500, 200, 200, 429])
  expect(await tablesHolding(sql, "secret")).toEqual(["usage_metadata"])

  await request("DELETE", "/history")
  expect(await tablesHolding(sql, "secret")).toEqual([])
  const { quotas } = await admin("/quota", { meter: "tokens", subject: "cus_llm" })
  expect(quotas).toMatchObject([{ used: 7000, reserved: 0 }])
})

it("counts calls through shedding and a cleared history, until the account is erased", async () => {
  const subject = "cus_story"
  const request = customer(subject)
  const call = async () => (await request("POST", "/calls", {})).body.stored
  const counts = async () => ({
    rows: (await sql("select from calls where customer_id = $1", [subject])).length,
    used: (await admin("/quota", { meter: "calls", subject })).used,
    spend: (await admin("/aggregate", { meter: "spend", subject, ...ALL_TIME })).total,
  })

  const stored = []
  for (let made = 0; made < 7; made++) stored.push(await call())
  expect(stored).toEqual([true, true, true, true, true, false, false])
  expect(await counts()).toEqual({ rows: 5, used: 7, spend: 21 })

  await request("DELETE", "/history")
  expect(await call()).toBe(false)
  expect(await counts()).toEqual({ rows: 0, used: 8, spend: 24 })

  await subscribe(subject)
  expect((await request("DELETE", "/account")).body.bills).toMatchObject([{ total: 2900 }])
  expect(await sql("select from usage_counter where subject_id = usage_subject_id($1)", [subject])).toEqual(
    [],
  )
  expect(await counts()).toEqual({ rows: 0, used: 0, spend: 0 })
  expect(await tablesHolding(sql, subject)).toEqual(["usage_result"])
})
