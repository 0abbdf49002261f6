import ts from "typescript"
import { afterAll, beforeAll, describe, expect, it } from "vitest"
import { query } from "../harness/postgres"
import { filesOf } from "../support/docs"
import { type App, createTestApp, type Host } from "../support/host"

const JANUARY = { startsAt: "2026-01-01T00:00:00Z", endsAt: "2026-02-01T00:00:00Z" }
const PATIENCE = { timeout: 30_000 }

/** The guide's code blocks that begin with a path under src/. */
const recipes = filesOf("docs/guides/own-invoices.md", "docs/guides/plans.md")

function exportsOf(file: string) {
  const exported: Record<string, unknown> = {}
  new Function("exports", ts.transpile(recipes[file], { module: ts.ModuleKind.CommonJS }))(exported)
  return exported
}

const { seatMeters, seatPlan } = exportsOf("src/lib/seats.ts")
const options = {
  flushIntervalMs: 200,
  meters: seatMeters,
  plans: { seats: seatPlan, tokens: exportsOf("src/lib/tokens.ts").tokenPlan },
  billing: { currency: "usd", closeDelayMs: 0, minimumAmount: 500, rates: [{ meter: "api", unitAmount: 7 }] },
}

let app: App
let hosts: Host[]
// The guide's job is put half a day off, so that each test decides when it runs.
const files = {
  ...recipes,
  "src/jobs/invoice-usage.ts": recipes["src/jobs/invoice-usage.ts"].replace(
    "*/15 * * * *",
    `0 ${(new Date().getHours() + 12) % 24} * * *`,
  ),
}

beforeAll(async () => {
  app = await createTestApp({ sources: [`${__dirname}/fixtures/billing`], files })
  hosts = await Promise.all([0, 1, 2].map(() => app.start({ options })))
})
afterAll(() => app?.close())

async function post(route: string, body = {}, host = hosts[0]) {
  const answer = await host.request("POST", route, body)
  expect(answer.status, JSON.stringify(answer.body)).toBeLessThan(300)
  return answer.body
}
const get = async (route: string) => (await hosts[0].request("GET", route)).body

let customers = 0
const newCustomer = async () =>
  (await post("/admin/customers", { email: `c${++customers}@example.com` })).customer.id
const use = async (subject: string, quantity: number, meter = "api") =>
  (await post("/admin/usage/events?wait=true", { meter, subject, quantity, occurredAt: JANUARY.startsAt }))
    .keys[0]
const close = (subject: string, host?: Host) =>
  post("/admin/usage/periods/close", { subject, ...JANUARY }, host)
const resultsOf = async (subject: string) => (await get(`/admin/usage/results?subject=${subject}`)).results
const marksOf = async (subject: string) =>
  (await resultsOf(subject)).map(({ invoicedAt }: { invoicedAt: unknown }) => invoicedAt !== null)
const orderTotals = async (subject: string) =>
  (await get(`/admin/orders?customer_id=${subject}&order=display_id&fields=id,total`)).orders.map(
    ({ total }: { total: number }) => total,
  )
const deliveries = (id: string) =>
  hosts.flatMap((host) => host.logs().match(new RegExp(`received \\S+ ${id}`, "g")) ?? []).length

/** The subscriber fails for want of the customer, who is then created. */
async function closeWithFailedDelivery(subject: string) {
  const { result } = await close(subject)
  await expect
    .poll(() => hosts.some((host) => host.logs().includes(`${subject} was not found`)), PATIENCE)
    .toBe(true)
  await query(app.databaseUrl, "insert into customer (id) values ($1)", [subject])
  return result
}

it("gives one result, one event and one order for 20 closes racing in two processes", async () => {
  const subject = await newCustomer()
  await use(subject, 1_001)
  const closes = await Promise.all(Array.from({ length: 20 }, (_, n) => close(subject, hosts[n % 2])))
  const { result } = closes[0]

  expect(closes.filter(({ alreadyClosed }) => !alreadyClosed)).toHaveLength(1)
  expect(closes.map((closed) => closed.result)).toEqual(Array(20).fill(result))
  await expect.poll(() => marksOf(subject), PATIENCE).toEqual([true])
  await expect.poll(() => query(app.databaseUrl, "select from usage_outbox"), PATIENCE).toEqual([])
  await expect.poll(() => deliveries(result.id), PATIENCE).toBe(1)
  expect(await orderTotals(subject)).toEqual([70.07])
})

describe("the order recipe", () => {
  it("invoices the last bill of a deleted customer", async () => {
    const subject = await newCustomer()
    await hosts[0].request("DELETE", `/admin/customers/${subject}`)
    await close(subject)
    await expect.poll(() => marksOf(subject), PATIENCE).toEqual([true])
  })

  it("makes one order when deliveries and the job race in two processes", async () => {
    const subject = "cus_race"
    const result = await closeWithFailedDelivery(subject)

    await Promise.all(
      Array.from({ length: 10 }, (_, n) =>
        post("/test/redeliver", n < 8 ? { id: result.id } : {}, hosts[n % 2]),
      ),
    )
    await post("/test/redeliver", { id: result.id })

    expect(await orderTotals(subject)).toEqual([5])
    expect(await resultsOf(subject)).toMatchObject([{ invoiceId: `order_${result.id}` }])
  })

  it("orders a positive adjustment, marks an empty one, and leaves a negative one to be refunded", async () => {
    const subject = await newCustomer()
    const { result } = await close(subject)
    const adjust = () => post(`/admin/usage/periods/${result.periodId}/adjust`)
    await expect.poll(() => marksOf(subject), PATIENCE).toEqual([true])
    const key = await use(subject, 100)
    await adjust()
    await use(subject, 1, "unpriced")
    await adjust()
    await post("/admin/usage/corrections", { key })
    await adjust()
    await post("/test/redeliver")

    expect(await resultsOf(subject)).toMatchObject([500, 200, 0, -200].map((total) => ({ total })))
    expect(await marksOf(subject)).toEqual([true, true, true, false])
    expect(await orderTotals(subject)).toEqual([5, 2])
  })
})

describe("the plan recipes", () => {
  async function billed(plan: string, calls: () => object[]) {
    const subject = await newCustomer()
    await post("/admin/usage/subscriptions", { subject, plan })
    for (const call of calls()) await post("/test/calls", { subject, ...call })
    await post("/admin/usage/subscriptions/cancel", { subject, effective: "now" })
    await post("/admin/usage/billing/run")
    await expect.poll(() => marksOf(subject), PATIENCE).toEqual([true])
    return { lines: (await resultsOf(subject))[0].lines, orders: await orderTotals(subject) }
  }

  it("prices tokens by model, and a retry once", async () => {
    const large = { id: "a", model: "large", tokens: 2_000_000 }
    const completions = [
      large,
      large,
      { id: "b", model: "small", tokens: 900_000 },
      { id: "c", model: "new", tokens: 610_000 },
    ]
    expect(await billed("tokens", () => completions.map((completion) => ({ completion })))).toMatchObject({
      lines: [{ amount: 3_000 }, { amount: 90 }],
      orders: [30.9],
    })
  })

  it("bills the most seats of the period", async () => {
    expect(
      await billed("seats", () => [4, 8, 8, 5].map((seats) => ({ seats, at: Date.now() }))),
    ).toMatchObject({
      lines: [{ quantity: 8 }],
      orders: [60],
    })
  })
})

describe("after kill -9", () => {
  it("another process delivers the event of a close that had committed", async () => {
    const subject = await newCustomer()
    const victim = hosts[2]
    await post("/test/crash", { at: "emit" }, victim)
    // Frozen, the others cannot take the message before the victim does.
    for (const host of hosts.slice(0, 2)) process.kill(host.pid, "SIGSTOP")
    try {
      // It may still answer, if its timer takes the message first.
      await close(subject, victim).catch(() => {})
      expect((await victim.exited).signal).toBe("SIGKILL")
      expect(await query(app.databaseUrl, "select name from usage_outbox")).toEqual([
        { name: "usage_period.closed" },
      ])
    } finally {
      for (const host of hosts.slice(0, 2)) process.kill(host.pid, "SIGCONT")
    }

    await expect.poll(() => marksOf(subject), PATIENCE).toEqual([true])
    const { result } = await close(subject)
    await expect.poll(() => deliveries(result.id), PATIENCE).toBe(1)
    expect(await orderTotals(subject)).toEqual([5])
  })

  it("the job marks an order that was made just before, and makes no second", async () => {
    const subject = "cus_crash"
    const result = await closeWithFailedDelivery(subject)
    await post("/test/crash", { at: "mark" }, hosts[1])
    await expect(post("/test/redeliver", { id: result.id }, hosts[1])).rejects.toThrow("fetch failed")
    expect([await orderTotals(subject), await marksOf(subject)]).toEqual([[5], [false]])

    await post("/test/redeliver")
    expect([await orderTotals(subject), await marksOf(subject)]).toEqual([[5], [true]])
  })
})
