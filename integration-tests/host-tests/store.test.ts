import { afterAll, beforeAll, expect, it } from "vitest"
import fs from "node:fs"
import { verifyEvidence } from "../../src/core/evidence/verify"
import { runCli } from "../support/cli"
import { type App, createTestApp, type Host } from "../support/host"

// Options reach the test host as JSON, which cannot hold a function.
// The company stands in for a link that only the shop can set.
const CONFIG = fs.readFileSync(`${__dirname}/../host/medusa-config.ts`, "utf8").replace(
  "export default",
  `if (env.STOREFRONT) {
    options.storefront = {
      subject: async (id, container) => (await container.resolve("customer").retrieveCustomer(id)).company_name,
      spendLimit: true,
    }
  }
  export default`,
)

const options = {
  billing: { closeDelayMs: 0 },
  meters: { sms: { unit: "messages" } },
  plans: {
    basic: {
      currency: "usd",
      baseAmount: 500,
      rates: [{ meter: "sms", unitAmount: 4 }],
      quotas: [{ meter: "sms", limit: 10 }],
    },
  },
}

let app: App
let host: Host
let publishableKey: string
const tokens: Record<string, string> = {}

const asCustomer = (token?: string) => ({
  "x-publishable-api-key": publishableKey,
  authorization: token && `Bearer ${token}`,
})
const ask = (token?: string, path = "/store/usage") => host.request("GET", path, undefined, asCustomer(token))

async function signUp(name: string, company?: string) {
  const login = { email: `${name}@example.com`, password: "secret" }
  const auth = async (path: string) =>
    (await host.request("POST", `/auth/customer/emailpass${path}`, login, asCustomer())).body.token
  tokens.unregistered = await auth("/register")
  await host.request(
    "POST",
    "/store/customers",
    { email: login.email, company_name: company },
    asCustomer(tokens.unregistered),
  )
  tokens[name] = await auth("")
}

beforeAll(async () => {
  app = await createTestApp({ files: { "medusa-config.ts": CONFIG } })
  host = await app.start({ options, workerMode: "server", env: { STOREFRONT: "on" } })
  const { body } = await host.request("POST", "/admin/api-keys", { title: "Shop", type: "publishable" })
  publishableKey = body.api_key.token
  await signUp("member", "org_1")
  await signUp("visitor", "org_2")
  await signUp("loner")
  await host.request("POST", "/admin/usage/subscriptions", {
    subject: "org_1",
    plan: "basic",
    anchor: new Date(Date.now() - 60_000),
  })
  await host.request("POST", "/admin/usage/events?wait=true", [
    { meter: "sms", subject: "org_1", quantity: 3, metadata: { note: "private" } },
    { meter: "fax", subject: "org_2", quantity: 70 },
  ])
})
afterAll(() => app.close())

it("gives customers their own quotas, days and amount so far", async () => {
  const { body, headers } = await ask(tokens.member)
  const day = expect.stringMatching(/^\d{4}-\d\d-\d\d$/)
  expect(body).toEqual({
    from: expect.any(String),
    to: expect.any(String),
    plan: "basic",
    quotas: [expect.objectContaining({ meter: "sms", used: 3, limit: 10, remaining: 7 })],
    meters: [{ meter: "sms", unit: "messages", decimals: 0, days: [{ day, total: 3 }] }],
    amount: {
      currency: "usd",
      total: 512,
      lines: [{ type: "base", amount: 500 }, expect.objectContaining({ amount: 12 })],
    },
    balance: null,
    spendLimit: null,
  })
  expect(headers.get("cache-control")).toContain("no-store")
  expect((await ask(tokens.visitor)).body).toMatchObject({
    plan: null,
    amount: null,
    quotas: [],
    meters: [{ meter: "fax", days: [{ total: 70 }] }],
  })
})

it("takes no parameter, and answers 404 to a customer without a subject", async () => {
  const { status, body } = await ask(tokens.visitor, "/store/usage?subject=org_1")
  expect([status, body.message]).toEqual([400, expect.stringContaining("subject")])
  expect((await ask(tokens.loner)).status).toBe(404)
})

it("needs a signed-in customer", async () => {
  const admin = (await host.request("POST", "/auth/user/emailpass", app.admin, asCustomer())).body.token
  for (const token of [undefined, tokens.unregistered, admin]) {
    for (const path of [
      "/store/usage",
      "/store/usage/",
      "/store/USAGE",
      "/store/usage/bills",
      "/store/usage/bills/x/evidence",
    ]) {
      expect((await ask(token, path)).status, path).toBe(401)
    }
  }
})

it("lets a customer lower the shop's spend limit, but not lift it", async () => {
  const choose = (spendLimit: number | null) =>
    host.request("POST", "/store/usage/spend-limit", { spendLimit }, asCustomer(tokens.member))
  const check = async (quantity: number) =>
    (await host.request("GET", `/admin/usage/quota?subject=org_1&meter=sms&quantity=${quantity}`)).body.reason
  await host.request("POST", "/admin/usage/limits", { subject: "org_1", spendLimit: 20 })
  expect((await choose(16)).status).toBe(200)
  expect([await check(1), await check(2)]).toEqual([null, "spend_limit"])
  await choose(1_000)
  expect([await check(2), await check(3)]).toEqual([null, "spend_limit"])
})

it("lists a customer's own bills with evidence, and gives finance the same amounts", async () => {
  await host.request("POST", "/admin/usage/subscriptions/cancel", { subject: "org_1", effective: "now" })
  await host.request("POST", "/admin/usage/billing/run", {})
  const { bills } = (await ask(tokens.member, "/store/usage/bills")).body
  expect(bills).toMatchObject([{ total: 512, lines: [{ amount: 500 }, { meter: "sms", quantity: 3 }] }])
  expect(bills[0]).not.toHaveProperty("invoiceId")
  const { body: file } = await ask(tokens.member, bills[0].evidence)
  expect(file).not.toContain("private")
  expect((await verifyEvidence(file.trimEnd().split("\n"))).problems).toEqual([])

  expect((await ask(tokens.visitor, "/store/usage/bills")).body.bills).toEqual([])
  expect((await ask(tokens.visitor, bills[0].evidence)).status).toBe(404)

  const month = bills[0].closedAt.slice(0, 7)
  const { stdout } = await runCli(["revenue", "--url", host.url, "--month", month], { apiKey: host.apiKey })
  expect(stdout).toBe(
    `month,currency,type,plan,meter,quantity,amount\n${month},usd,base,basic,,,5.00\n${month},usd,usage,basic,sms,3,0.12\n`,
  )
})

it("reads nothing with the token of a deleted customer", async () => {
  const { customer } = (await ask(tokens.visitor, "/store/customers/me")).body
  await host.request("DELETE", `/admin/customers/${customer.id}`)
  for (const path of ["/store/usage", "/store/usage/bills"])
    expect((await ask(tokens.visitor, path)).body.message).toBe("This customer has no usage.")
})

it("is off until the option is set", async () => {
  await host.stop()
  host = await app.start({ options, workerMode: "server" })
  const { status, body } = await ask(tokens.member)
  expect([status, body.message]).toEqual([404, expect.stringContaining("storefront")])
})
