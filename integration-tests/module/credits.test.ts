import { describe, expect, it } from "vitest"
import { statementOf } from "../../src/cli/statement"
import { digestOf } from "../../src/core/digests/digest"
import { verifyEvidence } from "../../src/core/evidence/verify"
import { evidenceLines, perCall, periodsOf } from "./billing-support"
import { customerOf } from "./credit-support"
import { useLedger } from "./harness"
import { on } from "./plan-life-support"

const metered = perCall(1)
const plans = {
  metered,
  prepaid: { ...metered, prepaid: true },
  euros: { ...metered, currency: "eur" },
  full: { ...perCall(1, 500), minimumAmount: 800, discountPercent: 10 },
  small: { ...perCall(1, 1_000), included: { amount: 1_000 } },
  large: { ...perCall(1, 2_000), included: { amount: 3_000 } },
  rolling: { ...metered, included: { amount: 1_000, periods: 2 } },
}
const ledger = useLedger({ plans, flushIntervalMs: 50, billing: { closeDelayMs: 0 } })

async function subscribed(subject: string, plan: keyof typeof plans) {
  const customer = customerOf(ledger, subject)
  await customer.subscribe("04-01", plan)
  return customer
}

describe("a granted credit", () => {
  it("is granted once for each key, and refuses what makes no sense", async () => {
    const customer = await subscribed("keys", "metered")
    const first = await customer.grant("04-02", 100, { idempotencyKey: "k", currency: "USD" })
    expect(first).toMatchObject({
      duplicate: false,
      status: "active",
      remaining: 100,
      appliesFrom: on("04-02"),
    })
    expect(await customer.grant("04-05", 100, { idempotencyKey: "k", effectiveAt: on("04-02") })).toEqual({
      ...first,
      duplicate: true,
    })
    await expect(customer.grant("04-05", 101, { idempotencyKey: "k" })).rejects.toThrow("already granted")
    await expect(customer.grant("04-05", 1, { effectiveAt: on("04-04") })).rejects.toThrow(
      "effectiveAt: is in the past",
    )
    await expect(customer.grant("04-05", 1, { until: "04-05" })).rejects.toThrow("expiresAt: must be after")
    await expect(customer.grant("04-05", 1.5)).rejects.toThrow("amount: must be a whole number")
    await expect(ledger.usage.voidCredit({ creditId: "ucrd_none" })).rejects.toThrow("No credit has the id")
    await expect(ledger.sql("update usage_credit set amount = 1")).rejects.toThrow("append-only")
    expect(await customer.balance("04-05")).toMatchObject({ currency: "usd", available: 100, reserved: 0 })
  })

  it("pays for the usage before its expiry and for none after, with no job in between", async () => {
    const customer = await subscribed("expiring", "metered")
    await customer.use("04-02", 7)
    await customer.grant("04-03", 100, { until: "04-15" })
    await customer.use("04-14", 50)
    await customer.use("04-15", 30)
    expect(await customer.balance("04-20")).toMatchObject({
      available: 0,
      credits: [{ status: "expired", drawn: 50, expired: 50 }],
    })
    expect((await ledger.usage.getSubject("expiring")).preview).toMatchObject({ total: 37 })
    expect(await customer.bills("05-01")).toEqual(["04-01 05-01: usage 87, credit -50"])
  })

  it("is drawn by soonest expiry, then free before paid, then the oldest", async () => {
    const customer = await subscribed("ordered", "metered")
    await customer.grant("04-01", 10, { paid: true })
    await customer.grant("04-02", 10)
    await customer.grant("04-03", 10)
    await customer.grant("04-04", 10, { paid: true, until: "12-01" })
    await customer.use("04-05", 25)
    expect(await customer.remaining("04-06")).toEqual([10, 0, 5, 0])
  })

  it("pays for the cost of usage alone, and not for a base or a minimum", async () => {
    const customer = await subscribed("fixed", "full")
    await customer.grant("04-01", 5_000)
    await customer.use("04-05", 200)
    expect(await customer.bills("05-01")).toEqual([
      "04-01 05-01: base 500, usage 200, discount -20, minimum 120, credit -180",
    ])
  })

  it("outlasts renewals and changes of plan, and counts periods that no job has closed", async () => {
    const customer = await subscribed("lasting", "metered")
    await customer.grant("04-01", 100, { paid: true })
    await customer.use("04-05", 30)
    await customer.use("05-05", 30)
    await customer.switchTo("05-10", "prepaid")
    await customer.use("06-05", 30)
    expect(await customer.balance("06-06")).toMatchObject({ available: 10 })
    await customer.use("06-06", 25)
    expect((await ledger.usage.getSubject("lasting")).preview).toMatchObject({ total: 15 })
    expect((await customer.bills("07-01")).at(-1)).toBe("06-01 07-01: usage 55, credit -40")
  })

  it("is never drawn in another currency, and says so", async () => {
    const customer = await subscribed("abroad", "euros")
    expect(await customer.grant("04-01", 100)).toMatchObject({ status: "other_currency" })
    await customer.use("04-05", 30)
    expect(await customer.balance("04-06")).toMatchObject({ currency: "eur", available: 0 })
    expect(await customer.bills("05-01")).toEqual(["04-01 05-01: usage 30"])
  })

  it("is voided in part or whole, once for each key, and keeps what it has paid for", async () => {
    const customer = await subscribed("voided", "metered")
    const { id: creditId } = await customer.grant("04-01", 100)
    await customer.use("04-02", 40)
    const part = { creditId, amount: 25, idempotencyKey: "refund" }
    expect(await (await customer.at("04-03")).voidCredit(part)).toMatchObject({
      taken: 25,
      credit: { remaining: 35 },
    })
    expect(await ledger.usage.voidCredit(part)).toMatchObject({
      taken: 25,
      duplicate: true,
      credit: { remaining: 35 },
    })
    await customer.use("04-04", 5)
    expect(await (await customer.at("04-05")).voidCredit({ creditId })).toMatchObject({
      taken: 30,
      credit: { status: "voided", drawn: 45, voided: 55 },
    })
    await customer.use("04-06", 9)
    expect(await customer.bills("05-01")).toEqual(["04-01 05-01: usage 54, credit -45"])
  })

  it("covers an overdraft from before it on a prepaid plan, until the period ends", async () => {
    const customer = await subscribed("overdrawn", "prepaid")
    await customer.use("04-02", 25)
    expect(await customer.balance("04-03")).toMatchObject({ available: -25 })
    await customer.grant("04-04", 100)
    await customer.use("04-05", 85)
    expect(await customer.balance("04-06")).toMatchObject({ available: -10 })
    expect(await customer.bills("05-01")).toEqual(["04-01 05-01: usage 110, credit -100"])
    expect(await customer.balance("05-02")).toMatchObject({ available: 0 })
  })

  it("gets back what a correction frees, which then pays for a later bill", async () => {
    const customer = await subscribed("corrected", "metered")
    await customer.grant("04-01", 100)
    const key = await customer.use("04-02", 70)
    await customer.use("05-02", 50)
    await customer.bills("06-01")
    await ledger.usage.correct({ key })
    expect(await customer.balance("06-01")).toMatchObject({ available: 50 })
    await ledger.usage.runBilling()
    expect(await customer.bills("06-03")).toEqual([
      "04-01 05-01: usage 70, credit -70",
      "04-01 05-01 adjusted: usage -70, credit 70",
      "05-01 06-01: usage 50, credit -30",
      "05-01 06-01 adjusted: credit -20",
    ])
    expect(await customer.balance("06-03")).toMatchObject({ available: 50 })
  })

  it("is drawn once when two periods are adjusted at the same time", async () => {
    const customer = await subscribed("both", "metered")
    await customer.grant("04-01", 100)
    await customer.bills("06-01")
    await customer.use("04-02", 80)
    await customer.use("05-02", 80)
    const periods = (await periodsOf(ledger.usage, "both")).slice(0, 2)
    const results = await Promise.all(periods.map(({ id }) => ledger.usage.adjustPeriod(id)))
    expect(results[0]!.total + results[1]!.total).toBe(60)
  })

  it("waits for the next period while one of version 1 is running, and says so", async () => {
    const customer = await subscribed("upgrading", "metered")
    await ledger.sql("update usage_period set inputs = null where subject_id = usage_subject_id('upgrading')")
    expect(await customer.grant("04-02", 100)).toMatchObject({ appliesFrom: on("05-01") })
    await customer.use("04-05", 30)
    await customer.use("05-05", 20)
    expect(await customer.balance("05-06")).toMatchObject({ available: 80 })
    expect(await customer.bills("06-01")).toEqual([
      "04-01 05-01: usage 30",
      "05-01 06-01: usage 20, credit -20",
    ])
  })

  it("stays on the books at an erasure, where it can still be voided", async () => {
    const customer = await subscribed("erased", "metered")
    const { id: creditId } = await customer.grant("04-01", 100, { paid: true })
    await customer.use("04-02", 40)
    const { results } = await (await customer.at("04-03")).eraseSubject({ subject: "erased" })
    expect(results).toMatchObject([{ total: 0 }])
    await customer.at("04-04")
    expect(await ledger.usage.voidCredit({ creditId })).toMatchObject({ taken: 60, credit: { drawn: 40 } })
  })
})

describe("an included credit", () => {
  it("comes with each period, and ends with it", async () => {
    const customer = await subscribed("monthly", "small")
    await customer.use("04-02", 600)
    await customer.use("05-02", 1_200)
    expect((await customer.balance("05-03")).credits).toMatchObject([
      { source: "included", drawn: 600, expired: 400 },
      { drawn: 1_000, status: "used" },
    ])
    expect((await customer.bills("06-01"))[1]).toBe("05-01 06-01: base 1000, usage 1200, credit -1000")
  })

  it("rolls over, also through a change of plan", async () => {
    const customer = await subscribed("rolled", "rolling")
    await customer.use("04-02", 600)
    expect(await customer.balance("05-01")).toMatchObject({ available: 1_400 })
    await customer.use("05-02", 300)
    expect(await customer.remaining("05-03")).toEqual([100, 1_000])
    await customer.switchTo("05-10", "rolling", { overrides: { baseAmount: 1 } })
    expect(await customer.balance("05-11")).toMatchObject({ available: 1_100 })
    expect(await customer.balance("06-01")).toMatchObject({ available: 2_000 })
    await customer.bills("06-01")
  })

  it("grows by the share of the difference on an upgrade, less what the cycle has drawn", async () => {
    const customer = await subscribed("upgraded", "small")
    await customer.use("04-02", 700)
    await customer.switchTo("04-16", "large")
    expect(await customer.balance("04-16")).toMatchObject({ available: 1_300 })
    await customer.use("04-20", 1_300)
    await customer.bills("05-01")
    await customer.use("04-03", 100)
    await (await customer.at("05-02")).runBilling()
    expect((await customer.bills("05-04")).filter((bill) => bill.includes("adjusted"))).toEqual([
      "04-01 04-16 adjusted: usage 100, credit -100",
      "04-16 05-01 adjusted: credit 100",
    ])
  })

  it("is not renewed by leaving and coming back", async () => {
    const customer = await subscribed("returning", "rolling")
    await customer.use("04-02", 900)
    await customer.cancel("04-03")
    await customer.subscribe("04-04", "rolling")
    expect(await customer.balance("04-05")).toMatchObject({ available: 100 })
  })
})

describe("a bill with credits", () => {
  it("fails offline if the cost at a cut is moved, even under a fitting digest", async () => {
    const customer = await subscribed("proved", "metered")
    await customer.grant("04-01", 100, { until: "04-15" })
    await customer.use("04-14", 50)
    await customer.use("04-16", 30)
    await customer.bills("05-01")
    const lines = await evidenceLines(ledger.usage, (await periodsOf(ledger.usage, "proved"))[0].id)
    expect(statementOf(await verifyEvidence(lines)).join("\n")).toContain("drawn from $1.00 of free credit")

    const record = JSON.parse(lines[1])
    const { digest: _digest, ...result } = record.result
    result.inputs.credits.cuts[0].cost = 40
    result.lines.at(-1).amount = -40
    result.total = 40
    record.result = { ...result, digest: digestOf("uper", result) }
    const { problems } = await verifyEvidence(lines.with(1, JSON.stringify(record)))
    expect(problems.join()).toContain("amount is -40 but should be -50")
  })

  it("has its stored draws checked and rebuilt by checkRollups", async () => {
    const customer = await subscribed("checked", "metered")
    await customer.grant("04-01", 100)
    await customer.use("04-14", 60)
    await customer.bills("05-01")
    expect(await ledger.usage.checkRollups()).toMatchObject({ wrongBalances: [] })
    await ledger.sql("delete from usage_credit_draw where subject_id = usage_subject_id('checked')")
    expect(await ledger.usage.checkRollups({ repair: true })).toMatchObject({
      wrongBalances: ["checked"],
      repaired: true,
    })
    expect(await customer.balance("05-02")).toMatchObject({ available: 40 })
  })
})
