import { afterEach, beforeEach, expect, it } from "vitest"
import { billItems } from "../../src/core/orders/items"
import { parseOptions } from "../../src/modules/usage/options"
import type { UsageModuleService } from "../../src/modules/usage/service"
import { JANUARY, perCall, use } from "./billing-support"
import { createLedger, type Ledger } from "./harness"

const options = {
  billing: { ...perCall(1), closeDelayMs: 0 },
  plans: {
    ahead: { ...perCall(1, 2_000), baseTiming: "advance" as const },
    euro: { ...perCall(1, 700), currency: "eur" },
  },
}
const FEBRUARY = { startsAt: JANUARY.endsAt, endsAt: "2026-03-01T00:00:00.000Z" }

let ledger: Ledger
let usage: UsageModuleService

beforeEach(async () => {
  ledger = await createLedger()
  usage = (await ledger.start({ ...options, orders: {} })).usage
})
afterEach(() => ledger.close())

async function bill(subject: string, quantity: number, window = JANUARY, by = usage) {
  const key = await use(by, subject, quantity, window.startsAt)
  const { result } = await by.closePeriod({ subject, ...window })
  return { key, ...(await by.getResult(result.id)) }
}

it("claims only what is written while the option is on, and leaves a host's own invoicing nothing of it", async () => {
  const old = await bill("cus_1", 500, JANUARY, (await ledger.start(options)).usage)
  const claimed = await bill("cus_1", 700, FEBRUARY)

  expect(old).toMatchObject({ invoicedAt: null })
  expect(old).not.toHaveProperty("order")
  expect(claimed.order).toMatchObject({ id: claimed.invoiceId, status: "waiting", amount: 700 })
  expect((await usage.listResults({ invoiced: false })).results.map(({ id }) => id)).toEqual([old.id])
  expect((await usage.listPeriods({ invoiced: false })).periods.map(({ id }) => id)).toEqual([old.periodId])
  expect((await usage.markInvoiced({ resultId: claimed.id, invoiceId: "mine" })).alreadyInvoiced).toBe(true)
})

it("keeps a small or negative sum for the next order, and lists a refund to one who has left", async () => {
  const first = await bill("cus_1", 49)
  expect(await usage.orders.take()).toBeNull()
  const second = await bill("cus_1", 1, FEBRUARY)
  const taken = (await usage.orders.take())!
  expect([second.invoiceId, taken.id, taken.amount]).toEqual([first.invoiceId, first.invoiceId, 50])
  await usage.orders.seal(taken, 2)

  await usage.correct({ key: first.key, idempotencyKey: "wrong" })
  const { id } = (await usage.adjustPeriod(first.periodId))!
  expect(await usage.orders.take()).toBeNull()
  const { order } = await usage.getResult(id)
  expect(order).toMatchObject({ status: "waiting", amount: -49, problem: { cause: "refund_owed" } })
  expect((await usage.listProblems({ kind: "order" })).problems[0].reason).toContain("$0.49")

  await usage.subscribe({ subject: "cus_1", plan: "ahead" })
  expect(await usage.orders.take()).toMatchObject({ id: order!.id, amount: 1_951 })
})

it("puts a close and the next base in one order, and another currency in its own", async () => {
  await ledger.setClock(JANUARY.startsAt)
  await usage.subscribe({ subject: "cus_1", plan: "ahead" })
  await usage.orders.seal((await usage.orders.take())!, 1)
  await use(usage, "cus_1", 1_234, JANUARY.startsAt)
  await ledger.sql("update usage_order set due_ms = null")

  await ledger.setClock(FEBRUARY.startsAt)
  await usage.getSubject("cus_1")
  expect(await usage.orders.take()).toBeNull()
  await usage.subscribe({ subject: "cus_1", plan: "euro" })
  await ledger.setClock("2026-02-01T00:00:05Z")
  await usage.runBilling()
  const { id, amount } = (await usage.orders.take())!
  const { results } = await usage.listResults({ invoiceId: id })
  expect(amount).toBe(3_234)
  expect(billItems(results, () => "calls").map(({ title, amount }) => [title, amount])).toEqual([
    ["Base fee, Feb 1, 2026 to Feb 28, 2026", 2_000],
    ["api: 1,234 calls, Jan 1, 2026 to Jan 31, 2026", 1_234],
  ])

  await ledger.setClock("2026-04-01T00:00:05Z")
  await usage.runBilling()
  const last = (await usage.listResults({ newestFirst: true })).results.find(
    ({ currency }) => currency === "eur",
  )!
  expect(last.order).toMatchObject({ currency: "eur", amount: 700 })
})

it("puts each result in exactly one order while closes race two workers", async () => {
  const other = (await ledger.start({ ...options, orders: { minimumAmount: 1 } })).usage
  const sealed = new Map<string, string[]>()
  let closing = true
  async function work({ orders }: UsageModuleService) {
    for (let order = await orders.take(); order || closing; order = await orders.take()) {
      if (!order) continue
      const { results } = await usage.listResults({ invoiceId: order.id })
      if (!(await orders.seal(order, results.length))) continue
      expect(sealed.has(order.id)).toBe(false)
      sealed.set(
        order.id,
        results.map(({ id }) => id),
      )
    }
  }
  const working = Promise.all([work(usage), work(other)])
  const days = Array.from({ length: 24 }, (_, day) => ({
    startsAt: new Date(Date.UTC(2026, 0, day + 1)).toISOString(),
    endsAt: new Date(Date.UTC(2026, 0, day + 2)).toISOString(),
  }))
  const results = await Promise.all(
    days.map((day, index) => bill("cus_1", 100, day, index % 2 ? usage : other)),
  )
  closing = false
  await working
  await work(usage)

  expect([...sealed.values()].flat().sort()).toEqual(results.map(({ id }) => id).sort())
})

it("lets a worker whose lease has passed to another change nothing", async () => {
  await bill("cus_1", 100)
  const stalled = (await usage.orders.take())!
  expect(await usage.orders.take()).toBeNull()
  await ledger.setClock(stalled.leasedUntil)
  expect((await usage.orders.take())!.id).toBe(stalled.id)
  await expect(usage.orders.seal(stalled, 1)).rejects.toThrow("no longer this worker's")
})

it("names a wrong option and a filter that it cannot apply", async () => {
  expect(() => parseOptions({ orders: { collect: { providerId: "stripe" } } })).toThrow(
    /providerId: .*pp_stripe_stripe/,
  )
  await expect(usage.listUsageBills({})).rejects.toThrow("must have one of: id, subject, order_id")
  await expect(usage.listUsageBills({ subject: "cus_1", total: 5 } as never)).rejects.toThrow(
    "total: is not a known",
  )
})
