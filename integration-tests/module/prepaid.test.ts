import { describe, expect, it, vi } from "vitest"
import { meterTable } from "../../src/modules/usage"
import { parseOptions } from "../../src/modules/usage/options"
import { startBehindProxy } from "../support/outage"
import { perCall } from "./billing-support"
import { customerOf } from "./credit-support"
import { useLedger } from "./harness"
import { on } from "./plan-life-support"

const tokens = ["input", "cached", "output"].map((meter, index) => ({
  meter,
  where: { model: "large" },
  unitAmount: [3, 1, 10][index],
}))
const plans = {
  prepaid: { ...perCall(1), prepaid: true },
  trusting: { ...perCall(1), prepaid: true, onFailure: "allow" as const },
  tiny: { currency: "usd", prepaid: true, rates: [{ meter: "api", unitAmount: 1, perUnits: 1_000 }] },
  allowance: { currency: "usd", prepaid: true, rates: [{ meter: "api", unitAmount: 1, includedUnits: 100 }] },
  models: { currency: "usd", prepaid: true, rates: tokens, quotas: [{ meter: "output", limit: 5 }] },
  capped: { ...perCall(1), spendLimit: 100 },
  dearer: { ...perCall(2), spendLimit: 100 },
  open: perCall(1),
  volume: {
    currency: "usd",
    rates: [{ meter: "api", model: "volume" as const, tiers: [{ upTo: null, unitAmount: 1 }] }],
  },
}
const options = { plans, flushIntervalMs: 600_000, billing: { closeDelayMs: 0 } }
const ledger = useLedger(options)

async function subscribed(subject: string, plan: keyof typeof plans, credit = 0) {
  const customer = customerOf(ledger, subject)
  await customer.subscribe("04-01", plan)
  if (credit > 0) await customer.grant("04-01", credit)
  await customer.at("04-02")
  return customer
}

async function notices(subject: string) {
  await ledger.usage.flush()
  await ledger.usage.runUpkeep()
  return ledger.emitted.filter(
    ({ name, data }) => data.subject === subject && !name.startsWith("usage_quota"),
  )
}

describe("a prepaid plan", () => {
  it("stops at zero, and a refused call keeps its key for after the top-up", async () => {
    const customer = await subscribed("zero", "prepaid", 100)
    expect(await customer.consume(100)).toMatchObject({
      allowed: true,
      balance: { currency: "usd", available: 0 },
    })
    const again = () => customer.consume(1, { idempotencyKey: "k" })
    expect(await again()).toMatchObject({ allowed: false, reason: "insufficient_credit" })
    await customer.grant("04-03", 10)
    expect(await again()).toMatchObject({ allowed: true, duplicate: false, balance: { available: 9 } })
    expect(await again()).toMatchObject({ allowed: true, duplicate: true, balance: { available: 9 } })
    expect(await customer.bills("05-01")).toEqual(["04-01 05-01: usage 101, credit -100, credit -1"])
  })

  it("charges calls of a fraction of a cent exactly", async () => {
    const customer = await subscribed("fractions", "tiny", 1)
    const answers = await Promise.all(Array.from({ length: 1_100 }, () => customer.consume(1)))
    expect(answers.filter(({ allowed }) => allowed)).toHaveLength(1_000)
  })

  it("passes, with no credit, only a call that adds no cost", async () => {
    const customer = await subscribed("included", "allowance")
    expect((await customer.consume(100)).allowed).toBe(true)
    expect((await customer.consume(1)).reason).toBe("insufficient_credit")
    await customer.use("04-02", 5)
    expect((await customer.consume(1, { meter: "unbilled" })).allowed).toBe(true)
  })

  it("decides several meters, their quotas and the balance together, all or none", async () => {
    const { subject, balance } = await subscribed("several", "models", 100)
    const call = (input: number, output: number, more = {}, model = "large") => ({
      subject,
      events: Object.entries({ input, cached: 0, output }).map(([meter, quantity]) => ({
        meter,
        quantity,
        properties: { model },
      })),
      ...more,
    })
    const { usage } = ledger
    expect(await usage.consume(call(1, 6))).toMatchObject({ reason: "limit_reached", limit: 5, used: 0 })
    expect((await usage.consume(call(17, 5))).reason).toBe("insufficient_credit")
    expect((await usage.consume(call(1, 1, {}, "new"))).reason).toBe("unpriced")
    expect((await usage.checkQuota(call(17, 5))).reason).toBe("insufficient_credit")
    expect((await usage.checkQuota(call(16, 5))).allowed).toBe(true)
    expect(await balance("04-02")).toMatchObject({ available: 100 })

    const keyed = { idempotencyKey: "chat" }
    expect(await usage.consume(call(10, 2, keyed))).toMatchObject({ used: 2, balance: { available: 50 } })
    expect(await usage.consume(call(10, 2, keyed))).toMatchObject({
      duplicate: true,
      balance: { available: 50 },
    })
    expect((await usage.consume(call(10, 3, keyed))).reason).toBe("key_reused")
    await expect(usage.consume(call(1, 1, { meter: "input" }))).rejects.toThrow("meter: belongs in each")
    await expect(usage.consume(call(1, -1))).rejects.toThrow("events[2].quantity: must not be negative")

    const held = await usage.reserve(call(5, 3, keyed))
    expect(held).toMatchObject({ remaining: 0, balance: { available: 5 } })
    expect(await usage.reserve(call(5, 3, keyed))).toMatchObject({
      duplicate: true,
      reservationId: held.reservationId,
    })
    expect(await balance("04-02")).toMatchObject({ available: 5, reserved: 45 })
    await usage.settle({ reservationId: held.reservationId!, events: [{ subject, ...call(5, 0).events[0] }] })
    expect(await balance("04-02")).toMatchObject({ available: 35, reserved: 0 })
  })

  it("holds money until the hold expires, at the prices of the period that granted it", async () => {
    const customer = await subscribed("holding", "allowance", 50)
    const usage = await customer.at("2026-04-30T23:59:00Z")
    await usage.reserve({ subject: "holding", meter: "api", quantity: 140 })
    expect((await customer.consume(11)).reason).toBe("insufficient_credit")
    await customer.bills("2026-05-01T00:01:00Z")
    expect(await customer.balance("2026-05-01T00:01:00Z")).toMatchObject({ available: 10, reserved: 40 })
    expect([(await customer.consume(111)).allowed, (await customer.consume(110)).allowed]).toEqual([
      false,
      true,
    ])
    await customer.at("2026-05-01T00:05:00Z")
    expect(await customer.consume(40)).toMatchObject({ allowed: true, balance: { available: 0 } })
  })

  it("sees a credit start, expire and be voided, and what other processes and tables have used", async () => {
    const customer = await subscribed("watching", "prepaid")
    const { usage: other } = await ledger.start(options)
    const { id: creditId } = await customer.grant("04-02", 100)
    await customer.grant("04-02", 50, { effectiveAt: on("04-05"), until: "04-07" })
    const available = async (day: string) => (
      await customer.at(day),
      (await customer.consume(1)).balance!.available
    )
    expect([await available("04-03"), await available("04-05"), await available("04-07")]).toEqual([
      99, 148, 98,
    ])
    await other.consume({ subject: "watching", meter: "api", quantity: 7 })
    expect(await available("04-07")).toBe(90)
    await other.voidCredit({ creditId, amount: 9 })
    expect(await available("04-08")).toBe(80)
    await ledger.usage.record({ subject: "watching", meter: "api", quantity: 9 })
    expect(await available("04-08")).toBe(70)
    await ledger.sql(
      `create table calls (customer text); ${meterTable({ table: "calls", meter: "api", subject: "customer" }).up}`,
    )
    await ledger.sql("insert into calls select 'watching' from generate_series(1, 9)")
    expect(await available("04-08")).toBe(60)
  })

  it("says once for each credit that the balance is low, whatever used it", async () => {
    const customer = await subscribed("low", "prepaid", 100)
    await customer.consume(79)
    expect(await notices("low")).toEqual([])
    await customer.consume(1)
    await customer.consume(20)
    const { id } = await customer.grant("04-03", 50)
    await customer.use("04-03", 45)
    await notices("low")
    await customer.use("04-03", 1)
    expect(await notices("low")).toMatchObject([
      { name: "usage_credit.low", data: { available: 20 } },
      { name: "usage_credit.low", data: { available: 5, creditId: id, currency: "usd" } },
    ])
  })

  it("refuses without the database, unless onFailure allows what was last seen", async () => {
    await subscribed("strict", "prepaid", 10)
    await subscribed("trusted", "trusting", 10)
    await subscribed("limited", "capped")
    const { usage, proxy } = await startBehindProxy(ledger.url, options)
    const reason = async (subject: string, quantity: number) =>
      (await usage.consume({ subject, meter: "api", quantity })).reason
    for (const subject of ["strict", "trusted", "limited"]) expect(await reason(subject, 1)).toBeNull()
    proxy.refuse()
    expect([await reason("strict", 1), await reason("never seen", 1)]).toEqual(["unavailable", "unavailable"])
    expect([await reason("trusted", 9), await reason("trusted", 1)]).toEqual([null, "insufficient_credit"])
    expect([await reason("limited", 99), await reason("limited", 1)]).toEqual([null, "spend_limit"])
    proxy.restore()
    await vi.waitFor(() => usage.flush(), 15_000)
    expect(await usage.getBalance({ subject: "trusted" })).toMatchObject({ available: 0 })
  })
})

describe("a spend limit", () => {
  it("counts on through a change of plan, whatever credits pay, and starts anew with the cycle", async () => {
    const customer = await subscribed("spender", "capped", 1_000)
    await customer.consume(60)
    await customer.switchTo("04-10", "dearer")
    await customer.bills("04-11")
    expect(await customer.consume(21)).toMatchObject({
      reason: "spend_limit",
      spendLimit: { limit: 100, spent: 60, remaining: 40, from: on("04-01"), resetsAt: on("05-01") },
    })
    await customer.consume(10)
    await customer.consume(10)
    expect(await notices("spender")).toMatchObject(
      [80, 100].map((spent) => ({
        name: "usage_spend_limit.threshold_reached",
        data: { threshold: spent, spent },
      })),
    )
    await customer.at("05-01")
    expect((await customer.consume(50)).allowed).toBe(true)
  })

  it("changes at once, and shows in the customer's own view", async () => {
    const { subject, consume } = await subscribed("own", "open")
    expect(await consume(30)).not.toHaveProperty("spendLimit")
    await ledger.usage.setLimits({ subject, spendLimit: 35 })
    expect((await consume(6)).reason).toBe("spend_limit")
    expect(await ledger.usage.getCustomerUsage(subject)).toMatchObject({
      balance: null,
      spendLimit: { limit: 35, spent: 30 },
      amount: { total: 30, lines: [{ meter: "api", amount: 30 }] },
    })
    await ledger.usage.setLimits({ subject, spendLimit: null })
    expect((await consume(6)).allowed).toBe(true)
  })

  it("is refused where the cost cannot be followed", async () => {
    await subscribed("bulk", "volume")
    await expect(ledger.usage.setLimits({ subject: "bulk", spendLimit: 1 })).rejects.toThrow("volume rate")
    const elsewhere = { providers: [{ resolve: "a", id: "other" }], meters: { api: { sink: "other" } } }
    expect(() => parseOptions({ ...elsewhere, plans: { open: plans.open } })).not.toThrow()
    for (const plan of [plans.prepaid, plans.capped])
      expect(() => parseOptions({ ...elsewhere, plans: { plan } })).toThrow("need the Postgres sink")
  })
})

describe("prepaid default terms", () => {
  const byHand = useLedger({ billing: { ...perCall(1), prepaid: true, closeDelayMs: 0 } })

  it("count the usage that no period covers yet, across months", async () => {
    const customer = customerOf(byHand, "no periods")
    await customer.at("04-01")
    expect((await byHand.usage.checkQuota({ subject: "unknown", meter: "api" })).reason).toBe(
      "insufficient_credit",
    )
    await customer.grant("04-10", 100)
    await customer.consume(60)
    await customer.at("05-02")
    expect([(await customer.consume(41)).allowed, (await customer.consume(30)).allowed]).toEqual([
      false,
      true,
    ])
    const closed = await byHand.usage.closePeriod({
      subject: customer.subject,
      startsAt: on("04-01"),
      endsAt: on("05-01"),
    })
    expect(closed.result.total).toBe(0)
    expect(await customer.balance("05-03")).toMatchObject({ available: 10 })
  })
})
