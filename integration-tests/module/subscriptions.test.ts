import { describe, expect, it } from "vitest"
import { periodsOf, perCall, use } from "./billing-support"
import { useLedger } from "./harness"

const quotas = [{ meter: "api", limit: 100 }]
const plans = { basic: { ...perCall(1, 1_000), quotas }, pro: { ...perCall(10, 5_000), quotas } }
const billing = { ...perCall(3), closeDelayMs: 0 }
const ledger = useLedger({ plans, billing })

const on = (day: string) => `2026-${day}T00:00:00.000Z`

async function subscribeOn(day: string, subject: string, plan: string, more = {}) {
  await ledger.setClock(on(day))
  return ledger.usage.subscribe({ subject, plan, ...more })
}

async function billsOn(day: string, subject: string, usage = ledger.usage) {
  await ledger.setClock(on(day))
  await usage.runBilling()
  const periods = await periodsOf(usage, subject)
  return periods.map((p) => `${p.startsAt.slice(5, 10)} ${p.endsAt.slice(5, 10)} ${p.plan} ${p.total}`)
}

describe("subscribing", () => {
  it("opens the periods since a past anchor at once, and bills what was recorded before", async () => {
    await use(ledger.usage, "past", 7, on("03-01"))
    await subscribeOn("04-02", "past", "basic", { anchor: on("01-31") })
    expect(await periodsOf(ledger.usage, "past")).toHaveLength(3)
    expect(await billsOn("04-02", "past")).toEqual([
      "01-31 02-28 basic 1000",
      "02-28 03-31 basic 1007",
      "03-31 04-30 basic null",
    ])
  })

  it("gives a Tokyo subject one February, however often the job runs around midnight", async () => {
    await subscribeOn("01-15", "tokyo", "basic", {
      anchor: "2026-01-01T00:00:00+09:00",
      timeZone: "Asia/Tokyo",
    })
    for (const midnight of [
      "2026-01-31T15:00Z",
      "2026-02-01T00:00Z",
      "2026-02-28T15:00Z",
      "2026-03-01T00:00Z",
    ]) {
      for (const ms of [-1, 0, 0, 1]) {
        await ledger.setClock(Date.parse(midnight) + ms)
        await Promise.all([ledger.usage.runBilling(), ledger.usage.runBilling()])
      }
    }
    expect(await periodsOf(ledger.usage, "tokyo")).toMatchObject([
      { total: 1_000 },
      { startsAt: "2026-01-31T15:00:00.000Z", endsAt: "2026-02-28T15:00:00.000Z", total: 1_000 },
      { total: null },
    ])
  })

  it("bills 18:29Z and 18:30Z as two days in Kolkata", async () => {
    const [subject, timeZone] = ["kolkata", "Asia/Kolkata"]
    await subscribeOn("01-10", subject, "basic", {
      anchor: "2026-01-10T00:00:00+05:30",
      interval: "day",
      timeZone,
    })
    await use(ledger.usage, subject, 1, "2026-01-10T18:29:00Z")
    await use(ledger.usage, subject, 2, "2026-01-10T18:30:00Z")
    const { rows } = await ledger.usage.breakdown({
      meter: "api",
      subject,
      from: on("01-10"),
      to: on("01-11"),
      interval: "day",
      timeZone,
    })
    expect(rows.map(({ total }) => total)).toEqual([1, 2])
    expect(await billsOn("01-12", subject)).toEqual([
      "01-09 01-10 basic 1001",
      "01-10 01-11 basic 1002",
      "01-11 01-12 basic null",
    ])
    await ledger.usage.cancelSubscription({ subject })
  })

  it("replaces whole keys of the plan with overrides, but not with undefined", async () => {
    const overrides = { currency: undefined, baseAmount: undefined, rates: [{ meter: "sms", unitAmount: 2 }] }
    await subscribeOn("01-01", "deal", "pro", { overrides })
    await use(ledger.usage, "deal", 4, on("01-02"))
    await use(ledger.usage, "deal", 4, on("01-02"), { meter: "sms" })
    expect((await billsOn("02-01", "deal"))[0]).toBe("01-01 02-01 pro 5008")
  })

  it("does not count last month's default quota into a period anchored in that month", async () => {
    const { usage } = await ledger.start({ plans, billing: { ...billing, quotas } })
    await use(usage, "carried", 90, on("02-10"))
    await use(usage, "carried", 5, on("03-02"))
    await ledger.setClock(on("03-11"))
    await usage.subscribe({ subject: "carried", plan: "pro", anchor: on("02-20") })
    expect((await usage.getSubject("carried")).quotas).toMatchObject([{ used: 5, from: on("02-20") }])
  })

  it("names the plans when given an unknown one", async () => {
    await expect(subscribeOn("01-01", "typo", "constructor")).rejects.toThrow("(basic, pro)")
  })

  it("starts when a period opened by hand ends, or at a later anchor", async () => {
    for (const subject of ["hand", "hand-later"])
      await ledger.usage.openPeriod({ subject, startsAt: on("01-01"), endsAt: on("01-20") })
    await subscribeOn("01-10", "hand", "basic")
    await subscribeOn("01-10", "hand-later", "basic", { anchor: on("02-01") })
    expect(await billsOn("02-02", "hand")).toEqual(["01-01 01-20 null null", "01-20 02-20 basic null"])
    expect(await billsOn("02-02", "hand-later")).toEqual(["01-01 01-20 null null", "02-01 03-01 basic null"])
  })

  it("refuses to wait in silence for a period that was opened far ahead", async () => {
    await ledger.usage.openPeriod({ subject: "ahead", startsAt: on("06-01"), endsAt: on("07-01") })
    await expect(subscribeOn("01-10", "ahead", "basic")).rejects.toThrow(`anchor of ${on("07-01")} or later`)
    expect(await subscribeOn("01-10", "ahead", "basic", { anchor: on("07-01") })).toMatchObject({
      pending: { startsAt: on("07-01") },
    })
  })
})

describe("a change of plan", () => {
  it("bills 10 units before and 5 after it once each, on their own terms, when effective now", async () => {
    await subscribeOn("01-01", "now", "basic")
    await use(ledger.usage, "now", 10, on("01-05"))
    await subscribeOn("01-10", "now", "pro", { effective: "now" })
    await use(ledger.usage, "now", 5, on("01-10"))
    await subscribeOn("01-11", "now", "pro", { effective: "now" })
    expect((await ledger.usage.getSubject("now")).quotas).toMatchObject([{ used: 15, from: on("01-01") }])
    expect(await billsOn("02-10", "now")).toEqual([
      "01-01 01-10 basic 300",
      "01-10 02-01 pro 3598",
      "02-01 03-01 pro null",
    ])
  })

  it("keeps the cycle when effective now with the old anchor", async () => {
    await subscribeOn("01-01", "anchored", "basic")
    await subscribeOn("01-10", "anchored", "pro", { effective: "now", anchor: on("01-01") })
    expect(await billsOn("01-11", "anchored")).toEqual(["01-01 01-10 basic 290", "01-10 02-01 pro null"])
  })

  it("waits for the period's end and keeps the cycle by default, even when the job is behind", async () => {
    await subscribeOn("01-31", "later", "basic")
    expect(await subscribeOn("03-05", "later", "pro")).toMatchObject({
      plan: "basic",
      pending: { plan: "pro", startsAt: on("03-31") },
    })
    expect(await billsOn("05-01", "later")).toEqual([
      "01-31 02-28 basic 1000",
      "02-28 03-31 basic 1000",
      "03-31 04-30 pro 5000",
      "04-30 05-31 pro null",
    ])
  })

  it("applies each of several in one millisecond", async () => {
    for (const plan of ["basic", "pro", "pro", "basic"]) {
      expect(await subscribeOn("01-01", "quick", plan, { effective: "now" })).toMatchObject({
        plan,
        pending: null,
      })
    }
    expect((await periodsOf(ledger.usage, "quick")).map(({ plan }) => plan)).toEqual([
      "basic",
      "pro",
      "basic",
    ])
  })

  it("leaves a closed period alone when the clock has stepped back into it", async () => {
    await subscribeOn("01-01", "clock", "basic")
    await ledger.usage.cancelSubscription({ subject: "clock" })
    await billsOn("02-01", "clock")
    await subscribeOn("01-31", "clock", "pro", { effective: "now" })
    expect(await billsOn("02-02", "clock")).toEqual(["01-01 02-01 basic 1000", "02-01 03-01 pro null"])
  })

  it("keeps the start of a subscription that has not begun, unless effective now", async () => {
    await subscribeOn("01-01", "trial", "basic", { anchor: on("01-15") })
    expect(await subscribeOn("01-02", "trial", "pro", { interval: "year" })).toMatchObject({
      pending: { startsAt: on("01-15") },
    })
    await subscribeOn("01-03", "trial", "pro", { effective: "now" })
    expect(await billsOn("01-03", "trial")).toEqual(["01-03 01-03 pro null"])
  })

  it("does not carry the quota of a year that was cut short into later months", async () => {
    await subscribeOn("01-01", "yearly", "basic", { interval: "year" })
    await use(ledger.usage, "yearly", 90, on("01-02"))
    await subscribeOn("01-10", "yearly", "pro", { interval: "month", effective: "now" })
    await subscribeOn("01-11", "yearly", "pro")
    await ledger.setClock(on("02-11"))
    expect((await ledger.usage.getSubject("yearly")).quotas).toMatchObject([{ used: 0, from: on("02-10") }])
  })
})

describe("cancelling", () => {
  it("ends with the period, and what comes after is listed as uncovered", async () => {
    await subscribeOn("01-01", "leaves", "basic")
    expect(await ledger.usage.cancelSubscription({ subject: "leaves" })).toMatchObject({
      endsAt: on("02-01"),
    })
    await use(ledger.usage, "leaves", 3, on("02-01"))
    expect(await billsOn("04-01", "leaves")).toEqual(["01-01 02-01 basic 1000"])
    const { usage } = await ledger.usage.listUncoveredUsage({
      subject: "leaves",
      from: on("01-01"),
      to: on("04-01"),
    })
    expect(usage).toMatchObject([{ from: on("02-01"), total: 3 }])
  })

  it("is undone by subscribing again", async () => {
    await subscribeOn("01-01", "stays", "basic")
    await ledger.usage.cancelSubscription({ subject: "stays" })
    expect(await subscribeOn("01-20", "stays", "basic")).toMatchObject({ endsAt: null, pending: null })
    expect(await billsOn("02-01", "stays")).toEqual(["01-01 02-01 basic 1000", "02-01 03-01 basic null"])
  })

  it("now bills the period so far, and a return under the old anchor bills nothing twice", async () => {
    await subscribeOn("01-01", "back", "basic")
    await use(ledger.usage, "back", 4, on("01-02"))
    await ledger.setClock(on("01-10"))
    expect(await ledger.usage.cancelSubscription({ subject: "back", effective: "now" })).toBeNull()
    await subscribeOn("01-20", "back", "basic", { anchor: on("01-01") })
    expect(await billsOn("01-20", "back")).toEqual(["01-01 01-10 basic 1004", "01-10 02-01 basic null"])
  })
})

it("prices a period as it opened, and goes on at the last known terms once the plan is gone", async () => {
  await subscribeOn("01-01", "old", "basic")
  for (const day of ["01-05", "02-05", "03-05"]) await use(ledger.usage, "old", 1, on(day))
  await billsOn("02-01", "old", (await ledger.start({ billing, plans: { basic: perCall(2, 2_000) } })).usage)
  const bills = await billsOn("04-01", "old", (await ledger.start({ billing })).usage)
  expect(bills.slice(0, 3)).toEqual([
    "01-01 02-01 basic 1001",
    "02-01 03-01 basic 2002",
    "03-01 04-01 basic 2002",
  ])
})

it("needs no currency for a plan without prices, and never prices without one", async () => {
  await subscribeOn("01-01", "priced", "basic", { overrides: { baseAmount: 7 } })
  const { usage } = await ledger.start({ billing, plans: { basic: { quotas } } })
  await usage.subscribe({ subject: "free", plan: "basic" })
  await expect(
    usage.subscribe({ subject: "free", plan: "basic", overrides: { baseAmount: 7 } }),
  ).rejects.toThrow("overrides.currency: is required")
  await use(usage, "free", 5, on("01-01"))
  expect(await usage.checkQuota({ meter: "api", subject: "free" })).toMatchObject({ remaining: 95 })

  await billsOn("02-01", "free", usage)
  const [free] = await periodsOf(usage, "free")
  expect(free).toMatchObject({ currency: "xxx", total: 0 })
  expect((await usage.verifyPeriod(free.id)).matches).toBe(true)
  expect(await periodsOf(usage, "priced")).toMatchObject([{ currency: "usd" }, { currency: "usd" }])
})

describe("on the real clock", () => {
  const live = useLedger({ plans, billing })

  it("bills what was recorded just before a cancellation", async () => {
    for (let round = 0; round < 30; round++) {
      const subject = `brief-${round}`
      await live.usage.subscribe({ subject, plan: "basic" })
      await live.usage.record({ meter: "api", subject, quantity: 1 })
      await live.usage.cancelSubscription({ subject, effective: "now" })
    }
    await live.usage.runBilling()
    expect((await live.usage.listResults()).results.map(({ total }) => total)).toEqual(Array(30).fill(1_001))
  })
})
