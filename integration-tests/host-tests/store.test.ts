import { afterAll, beforeAll, expect, it } from "vitest"
import fs from "node:fs"
import { type App, createTestApp, type Host } from "../support/host"

// Options reach the test host as JSON, which cannot hold a function.
// The company stands in for a link that only the shop can set.
const CONFIG = fs.readFileSync(`${__dirname}/../host/medusa-config.ts`, "utf8").replace(
  "export default",
  `if (env.STOREFRONT) {
    options.storefront = {
      subject: async (id, container) => (await container.resolve("customer").retrieveCustomer(id)).company_name,
    }
  }
  export default`,
)

const options = {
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
    amount: { currency: "usd", total: 512 },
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
    for (const path of ["/store/usage", "/store/usage/", "/store/USAGE"]) {
      expect((await ask(token, path)).status, path).toBe(401)
    }
  }
})

it("is off until the option is set", async () => {
  await host.stop()
  host = await app.start({ options, workerMode: "server" })
  const { status, body } = await ask(tokens.member)
  expect([status, body.message]).toEqual([404, expect.stringContaining("storefront")])
})
