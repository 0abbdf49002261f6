import { generateJwtToken } from "@medusajs/framework/utils"
import { Client } from "pg"
import { afterAll, beforeAll, describe, expect, it } from "vitest"
import { query } from "../harness/postgres"
import { type App, createTestApp, type Host } from "../support/host"
import { type Proxy, startProxy } from "../support/proxy"
import { findRoutes } from "../support/routes"

let app: App
let host: Host
let proxy: Proxy
let bearer: { authorization: string }

beforeAll(async () => {
  app = await createTestApp({ sources: [`${__dirname}/fixtures/auth`] })
  proxy = await startProxy(app.databaseUrl)
  host = await app.start({ databaseUrl: proxy.url, workerMode: "server" })
  const { body } = await host.request("POST", "/auth/user/emailpass", app.admin, { authorization: undefined })
  bearer = { authorization: `Bearer ${body.token}` }
})
afterAll(async () => {
  await app?.close()
  await proxy?.close()
})

const event = { meter: "sms", subject: "cus_1", quantity: 1 }
const send = (headers: Record<string, string>, server = host) =>
  server.request("POST", "/admin/usage/events", event, { authorization: undefined, ...headers })
const statusWith = async (headers: Record<string, string>) => (await send(headers)).status
const keyed = (token: string) => ({ "x-medusa-access-token": token })

async function createKey(type = "secret"): Promise<{ id: string; token: string }> {
  return (await host.request("POST", "/admin/api-keys", { title: "Test", type }, bearer)).body.api_key
}

function bearerOf(actorType: string, roles?: string[]) {
  const claims = {
    actor_id: "someone",
    actor_type: actorType,
    auth_identity_id: "auth_1",
    app_metadata: { roles },
  }
  return { authorization: `Bearer ${generateJwtToken(claims, { secret: "test-host", expiresIn: "1h" })}` }
}

const adminRoutes = findRoutes()
  .filter((route) => route.includes(" /admin"))
  .map((route) => route.replace("{id}", "some_id").split(" "))

describe("credentials", () => {
  it("are needed on every route, however its path is spelt", async () => {
    expect(adminRoutes.length).toBeGreaterThan(30)
    for (const [method, url] of adminRoutes) {
      const odd = [url.replace("usage", "%75sage"), url.replace("/usage", "//usage")]
      for (const spelling of [url, url.toUpperCase(), `${url}/`, `${url}?a=/store`, ...odd]) {
        for (const verb of method === "GET" ? ["GET", "HEAD"] : [method]) {
          const { status } = await host.request(verb, spelling, undefined, { authorization: undefined })
          expect(odd.includes(spelling) ? [401, 404] : [401], `${verb} ${spelling}`).toContain(status)
        }
      }
    }
  })

  it("may be a secret key, a bearer token or a session", async () => {
    const session = await host.request("POST", "/auth/session", undefined, bearer)
    const cookie = session.headers.get("set-cookie")!.split(";")[0]
    const accepted: Record<string, string>[] = [
      keyed(host.apiKey),
      { authorization: `Basic ${host.apiKey}` },
      { authorization: `basic ${btoa(host.apiKey)}` },
      { authorization: `Basic ${btoa(`${host.apiKey}:`)}` },
      bearer,
      { cookie },
    ]
    for (const headers of accepted) expect(await statusWith(headers), JSON.stringify(headers)).toBe(202)
  })

  it("may be nothing else", async () => {
    // Medusa finds a key by its first and last characters, so this one reaches the scrypt.
    const nearly = `${host.apiKey.slice(0, 20)}z${host.apiKey.slice(21)}`
    const refused: Record<string, string>[] = [
      keyed(nearly),
      keyed("sk_"),
      keyed((await createKey("publishable")).token),
      { authorization: `Basic ${btoa("sk_\0\0\0\0:")}` },
      { authorization: "Basic" },
      { authorization: `Bearer ${host.apiKey}` },
      bearerOf("customer"),
    ]
    expect(await statusWith(bearerOf("user"))).toBe(202)
    for (const headers of refused) expect(await statusWith(headers), JSON.stringify(headers)).toBe(401)
  })

  it("are known to the host's own middleware, whose other routes are left alone", async () => {
    expect((await send(keyed(host.apiKey))).headers.get("x-actor")).toBe("api-key")
    expect((await host.request("POST", "/admin/usage-report", { a: 1 })).body).toEqual({ a: 1 })
    const stock = await host.request("GET", "/admin/products", undefined, {
      authorization: undefined,
      ...keyed(host.apiKey),
    })
    expect(stock.status).toBe(401)
  })
})

describe("a remembered key", () => {
  it("gets 401 on every request that starts after its revocation, under load", async () => {
    const { id, token } = await createKey()
    expect(await statusWith(keyed(token))).toBe(202)
    let revoked = false
    const callers = Array.from({ length: 16 }, async () => {
      while (!revoked) await send(keyed(token))
      return statusWith(keyed(token))
    })

    await host.request("POST", `/admin/api-keys/${id}/revoke`, {}, bearer)
    revoked = true

    expect(new Set(await Promise.all(callers))).toEqual(new Set([401]))
  })

  it.each([
    "update api_key set revoked_at = now() where id = $1",
    "update api_key set revoked_at = now() + interval '1 minute', updated_at = now() + interval '1 minute' where id = $1",
    "update api_key set deleted_at = now() where id = $1",
    "delete from api_key where id = $1",
  ])("gets 401 at once when another process runs: %s", async (sql) => {
    const { id, token } = await createKey()
    expect(await statusWith(keyed(token))).toBe(202)

    await query(app.databaseUrl, sql, [id])

    expect(await statusWith(keyed(token))).toBe(401)
  })

  it("works until a revocation that was put off is due", async () => {
    const { id, token } = await createKey()
    await host.request("POST", `/admin/api-keys/${id}/revoke`, { revoke_in: 3_600 }, bearer)
    expect(await statusWith(keyed(token))).toBe(202)

    await query(app.databaseUrl, "update api_key set revoked_at = now() + interval '1 s' where id = $1", [id])
    await expect.poll(() => statusWith(keyed(token)), { timeout: 60_000 }).toBe(401)
  })
})

describe("when the database", () => {
  it("is slow, all checks share one connection", async () => {
    const locker = new Client(app.databaseUrl)
    await locker.connect()
    await locker.query("begin; lock table api_key")
    const waiting = async () =>
      (await locker.query("select from pg_locks where relation = 'api_key'::regclass and not granted"))
        .rowCount

    const answers = Array.from({ length: 30 }, (_, index) =>
      statusWith(keyed(index % 2 ? `sk_${index}` : host.apiKey)),
    )
    await expect.poll(waiting, { timeout: 60_000 }).toBeGreaterThan(0)
    // A request without a key is answered behind the others, so by then they have all asked.
    await statusWith({})
    const most = await waiting()
    await locker.end()

    expect(most).toBe(1)
    // On a busy machine, the end of the line may reach its deadline.
    for (const [index, status] of (await Promise.all(answers)).entries())
      expect([index % 2 ? 401 : 202, 503]).toContain(status)
    await expect.poll(() => statusWith(keyed(host.apiKey)), { timeout: 60_000 }).toBe(202)
  })

  it.each(["refusing", "silent"] as const)("is %s, the answer is 503, until it is back", async (outage) => {
    const unseen = await createKey()
    if (outage === "refusing") proxy.refuse()
    else proxy.silence()
    const answers = await Promise.all([
      send(keyed(host.apiKey)),
      send(keyed(unseen.token)),
      host.request("GET", "/admin/usage/periods", undefined, bearer),
      host.request("POST", "/admin/usage/erase", { subject: "cus_2" }, bearer),
    ])
    // As after a failover, the connections that went silent stay so.
    proxy.silenceOpenConnections()
    proxy.restore()

    for (const { status, headers, body } of answers) {
      expect([status, headers.get("retry-after"), body.type]).toEqual([503, "1", "unavailable"])
      expect(body.message).not.toMatch(/select|postgres:/)
    }
    await expect.poll(() => statusWith(keyed(unseen.token)), { timeout: 90_000 }).toBe(202)
  })
})

// Medusa loads its RBAC module only with a licence.
describe.runIf(process.env.MEDUSA_LICENSE_KEY)("with RBAC on", () => {
  let guarded: Host
  const statusOf = async (route: string, headers: object) => {
    const [method, url] = route.split(" ")
    return (await guarded.request(method, url, undefined, { ...headers })).status
  }

  beforeAll(async () => {
    await host.kill()
    const config = { featureFlags: { rbac: true }, modules: [{ resolve: "@medusajs/medusa/rbac" }] }
    await app.migrate({ config })
    guarded = await app.start({ config })
  })

  it("refuses on every route those whom Medusa's own routes refuse", async () => {
    for (const headers of [{}, bearerOf("user")]) {
      expect(await statusOf("GET /admin/products", headers)).toBe(403)
      for (const route of adminRoutes) expect(await statusOf(route.join(" "), headers), route[1]).toBe(403)
    }
  })

  it("lets a role do what its policies name, and no more", async () => {
    const superAdmin = bearerOf("user", ["role_super_admin"])
    await query(
      app.databaseUrl,
      `insert into rbac_role (id, name) values ('role_reader', 'Reader');
       insert into rbac_role_policy (id, role_id, policy_id)
       select 'rlpl_reader', 'role_reader', id from rbac_policy where key = 'usage:read'`,
    )
    const reader = bearerOf("user", ["role_reader"])

    expect((await send(superAdmin, guarded)).status).toBe(202)
    expect(await statusOf("GET /admin/usage/periods", reader)).toBe(200)
    for (const route of adminRoutes.filter(([method]) => method === "POST")) {
      expect(await statusOf(route.join(" "), reader), route[1]).toBe(403)
    }

    // Searching by email would tell a role that may not read customers whose id goes with it.
    const { body } = await guarded.request(
      "POST",
      "/admin/customers",
      { email: "kept@example.com" },
      superAdmin,
    )
    await guarded.request(
      "POST",
      "/admin/usage/consume",
      { meter: "sms", subject: body.customer.id, quantity: 1 },
      superAdmin,
    )
    const foundBy = async (caller) =>
      (await guarded.request("GET", "/admin/usage/overview/subjects?q=kept@example", undefined, caller)).body
        .subjects
    expect(await foundBy(superAdmin)).toMatchObject([{ subject: body.customer.id }])
    expect(await foundBy(reader)).toEqual([])
  })
})
