import { beforeEach, describe, expect, it } from "vitest"
import { periodsOf } from "./billing-support"
import { useLedger } from "./harness"
import { lifeOf, on } from "./plan-life-support"

const plan = (terms: object) => ({ currency: "usd", ...terms })
const calls = (includedUnits: number) => [{ meter: "api", unitAmount: 1, includedUnits }]
const yearly = { interval: "year", baseTiming: "advance", usageInterval: "month" }
const models = Array.from({ length: 36 }, (_, n) => ({ model: n % 12, kind: Math.floor(n / 12) }))
const plans = {
  free: plan({ rates: calls(1_000) }),
  small: plan({ baseAmount: 4_900, rates: calls(1_000) }),
  large: plan({ baseAmount: 19_900, rates: calls(31_000) }),
  committed: plan({ minimumAmount: 9_000, rates: calls(31_000) }),
  monthly: plan({ baseAmount: 4_900, interval: "month" }),
  annual: plan({ baseAmount: 49_000, interval: "year" }),
  early: plan({ baseAmount: 1_000, baseTiming: "advance", rates: calls(0) }),
  earlyLarge: plan({ baseAmount: 2_000, baseTiming: "advance" }),
  year: plan({ baseAmount: 36_500, ...yearly, rates: calls(100), quotas: [{ meter: "api", limit: 500 }] }),
  tried: plan({
    baseAmount: 3_000,
    minimumAmount: 4_000,
    rates: calls(0),
    trial: { days: 14, rates: calls(50) },
  }),
  storage: plan({ rates: [{ meter: "disk", unitAmount: 100, includedUnits: 10 }] }),
  seats: plan({ rates: [{ meter: "seats", unitAmount: 1_000 }] }),
  models: plan({ rates: models.map((where) => ({ meter: "api", where, unitAmount: 267, perUnits: 1e6 })) }),
}
const ledger = useLedger({
  plans,
  meters: { seats: { aggregation: "max" }, disk: { aggregation: "time_weighted" } },
  billing: { closeDelayMs: 0 },
})

let life: ReturnType<typeof lifeOf>
let subjects = 0
beforeEach(async () => {
  // The job works for all subjects, so those of earlier tests would make it slower and slower.
  await ledger.sql("delete from usage_subscription")
  life = lifeOf(ledger, `cus_${++subjects}`)
})

describe("a change that is effective now", () => {
  it("bills an upgrade from $49 to $199 halfway through the month as $124", async () => {
    await life.subscribe("04-01", "small")
    await life.switchTo("04-16", "large")
    expect(await life.bills("06-01")).toEqual([
      "04-01 04-16: base 2450",
      "04-16 05-01: base 9950",
      "05-01 06-01: base 19900",
    ])
  })

  it.each([
    ["large", "small", undefined, "base 19900"],
    ["large", "small", true, "base 9950"],
    ["small", "large", false, "base 4900"],
    ["committed", "free", undefined, "minimum 9000"],
  ])("from %s to %s with prorate %s charges the first half %s", async (from, to, prorate, charged) => {
    await life.subscribe("04-01", from)
    await life.switchTo("04-16", to, { prorate })
    expect(await life.bills("04-16")).toEqual([`04-01 04-16: ${charged}`])
  })

  it("charges a cancellation to the scheduled end, unless it is prorated", async () => {
    await life.subscribe("04-01", "small")
    await life.cancel("04-16")
    await life.subscribe("06-01", "small")
    await life.cancel("06-16", { prorate: true })
    expect(await life.bills("07-01")).toEqual(["04-01 04-16: base 4900", "06-01 06-16: base 2450"])
    await expect(life.cancel("07-01", { effective: "period_end", prorate: true })).rejects.toThrow(
      'prorate: needs effective: "now"',
    )
  })

  it("bills seats once over the two halves of a month", async () => {
    await life.subscribe("04-01", "seats")
    await life.switchTo("04-16", "seats", { overrides: { baseAmount: 2 } })
    for (const day of ["04-02", "04-20"]) await life.use(day, 3, { meter: "seats" })
    expect(await life.bills("05-01")).toEqual(["04-01 04-16: usage 1500", "04-16 05-01: base 1, usage 1500"])
  })

  it("keeps one period when only the cap changes, and applies the cap at once", async () => {
    await life.subscribe("04-01", "small")
    for (const limit of [10, 20]) {
      await life.switchTo("04-10", "small", { overrides: { quotas: [{ meter: "api", limit }] } })
      expect(await ledger.usage.checkQuota({ meter: "api", subject: life.subject })).toMatchObject({ limit })
    }
    expect(await life.bills("05-01")).toEqual(["04-01 05-01: base 4900"])
  })
})

describe("usage goes on counting", () => {
  it("through 20 subscriptions that each use the 1,000 included units and cancel", async () => {
    for (let hour = 0; hour < 20; hour++) {
      const at = (minute: number) => new Date(Date.UTC(2026, 3, 1, hour, minute)).toISOString()
      await life.subscribe(at(0), "free")
      await life.use(at(1), 1_000)
      await life.cancel(at(2))
    }
    expect(await life.bills("04-02")).toEqual(["04-01 04-01:", ...Array(19).fill("04-01 04-01: usage 1000")])
  })

  it("but not into a subscription that pays a whole base again, nor past its own cycle", async () => {
    for (const [name, days] of [
      ["small", ["01-01", "01-03"]],
      ["free", ["04-01", "04-30", "05-02"]],
    ] as const) {
      for (const day of days) {
        await life.subscribe(day, name)
        if (day !== "04-30") await life.use(day, 1_000)
        await life.cancel(`2026-${day}T01:00Z`)
      }
    }
    expect((await life.bills("06-01")).join()).not.toContain("usage")
  })

  it("so that an upgrade on the last day buys one day of the larger allowance, however often it is repeated", async () => {
    await life.subscribe("04-01", "small")
    await life.use("04-02", 1_000)
    await life.switchTo("04-30", "large")
    await life.switchTo("04-30", "large", { overrides: { discountPercent: 0 } })
    await life.use("2026-04-30T12:00Z", 5_000)
    // 1,000 and a thirtieth of 30,000 more are included, and 1,000 of those were used before.
    expect((await life.bills("05-01")).at(-1)).toBe("04-30 05-01: base 663, usage 4000")
  })

  it("for storage too, so that two halves of a month do not each get its allowance", async () => {
    await life.subscribe("04-01", "storage")
    await life.use("03-20", 16, { meter: "disk" })
    await life.switchTo("04-16", "storage", { overrides: { discountPercent: 0 } })
    expect(await life.bills("05-01")).toEqual(["04-01 04-16:", "04-16 05-01: usage 600"])
  })

  it("with the allowance of a rate that was added in mid-cycle", async () => {
    const save = async (day: string, rates: object[]) =>
      (await life.at(day)).savePlan({ name: "grows", terms: plan({ rates }), existing: "next_period" })
    await save("04-01", [])
    await life.subscribe("04-01", "grows")
    await save("04-02", calls(1_000))
    await life.switchTo("04-16", "small")
    await life.use("04-20", 1_001)
    expect((await life.bills("05-01")).at(-1)).toBe("04-16 05-01: base 2450, usage 1")
  })

  it("and a late event in the first part adjusts the second", async () => {
    await life.subscribe("04-01", "free")
    await life.switchTo("04-16", "free", { overrides: { baseAmount: 2 } })
    await life.use("04-20", 700)
    await life.bills("05-01")
    await life.use("04-02", 600)
    const second = (await periodsOf(ledger.usage, life.subject))[1]
    expect(await ledger.usage.verifyPeriod(second.id)).toMatchObject({
      intact: true,
      settled: false,
      outstanding: 300,
    })
    expect((await life.bills("05-02")).slice(1)).toEqual([
      "04-01 04-16 adjusted:",
      "04-16 05-01: base 1",
      "04-16 05-01 adjusted: usage 300",
    ])
  })
})

describe("a base in advance", () => {
  it("is a result with its own event when the period opens, and unused time comes back", async () => {
    await life.subscribe("04-01", "early")
    const [first] = (await ledger.usage.listResults({ subject: life.subject })).results
    expect(ledger.emitted.at(-1)).toEqual({
      name: "usage_period.billed_in_advance",
      data: { id: first.id, periodId: first.periodId },
    })
    expect(await ledger.usage.getPeriodResult(first.periodId)).toBeNull()
    const { periods } = await ledger.usage.listPeriods({ subject: life.subject, invoiced: false })
    expect(periods).toMatchObject([{ closedAt: null, total: null }])

    await life.use("04-02", 7)
    await life.switchTo("04-16", "earlyLarge")
    await life.switchTo("04-16", "earlyLarge")
    await life.bills("04-17")
    await life.use("04-03", 1)
    expect(await life.bills("05-01")).toEqual([
      "04-01 05-01 in advance: base 1000",
      "04-01 04-16: base -500, usage 7",
      "04-01 04-16 adjusted: usage 1",
      "04-16 05-01 in advance: base 1000",
      "04-16 05-01:",
      "05-01 06-01 in advance: base 2000",
    ])
  })

  it("is billed once when a decision and the job open the period together", async () => {
    await life.subscribe("04-01", "early", { overrides: { quotas: [{ meter: "api", limit: 9 }] } })
    const usage = await life.at("05-01")
    await Promise.all([
      usage.runBilling(),
      usage.checkQuota({ meter: "api", subject: life.subject }),
      usage.getSubject(life.subject),
    ])
    expect((await life.bills("05-01")).filter((bill) => bill.includes("advance"))).toHaveLength(2)
  })

  it("is not billed again by an erasure, which keeps it", async () => {
    await life.subscribe("04-01", "early")
    const { results } = await (await life.at("04-10")).eraseSubject({ subject: life.subject })
    expect(results.map(({ total }) => total)).toEqual([1_000, 0])
  })

  it("no longer verifies once it is edited", async () => {
    await life.subscribe("04-01", "early")
    await life.bills("05-01")
    const [{ id, periodId }] = (await ledger.usage.listResults({ subject: life.subject })).results
    await ledger.behindGuards(
      `update usage_result set document = replace(document::text, '"total":1000', '"total":1')::json where id = '${id}'`,
    )
    expect((await ledger.usage.verifyPeriod(periodId)).problems).toEqual([
      expect.stringContaining("in advance"),
    ])
  })
})

describe("a yearly plan with monthly usage", () => {
  it("bills the base once a year, and usage and quotas by the month", async () => {
    await life.subscribe("01-31", "year")
    for (const day of ["02-01", "03-01"]) await life.use(day, 150)
    await life.at("03-02")
    expect((await ledger.usage.getSubject(life.subject)).quotas).toMatchObject([
      { used: 150, from: on("02-28") },
    ])
    const bills = await life.bills("2027-01-31")
    expect(bills.slice(0, 4)).toEqual([
      "01-31 01-31 in advance: base 36500",
      "01-31 02-28: usage 50",
      "02-28 03-31: usage 50",
      "03-31 04-30:",
    ])
    expect(bills.slice(12)).toEqual(["12-31 01-31:", "01-31 01-31 in advance: base 36500"])
  })

  it("waits for the year's end with a change or a cancellation", async () => {
    const end = on("2027-01-01")
    await life.subscribe("01-01", "year")
    expect(await life.cancel("02-10", { effective: "period_end" })).toMatchObject({ endsAt: end })
    expect(await life.subscribe("04-10", "monthly")).toMatchObject({
      plan: "year",
      endsAt: null,
      pending: { startsAt: end },
    })
    expect((await life.bills("2027-02-01")).slice(12)).toEqual(["12-01 01-01:", "01-01 02-01: base 4900"])

    const other = lifeOf(ledger, "leaves")
    await other.subscribe("01-01", "year")
    await other.cancel("02-10", { effective: "period_end" })
    expect((await other.bills("2027-02-01")).slice(12)).toEqual(["12-01 01-01:"])
    expect((await ledger.usage.getSubject("leaves")).subscription).toBeNull()
  })

  it("gives back the rest of the year on an upgrade", async () => {
    await life.subscribe("01-01", "year")
    await life.switchTo("03-12", "year", { overrides: { baseAmount: 73_000 } })
    expect((await life.bills("04-01")).slice(3)).toEqual([
      "03-01 03-12: base -29500",
      "03-12 01-01 in advance: base 59000",
      "03-12 04-01:",
    ])
  })
})

describe("a trial", () => {
  it("has no base and no minimum, and the cycle starts when it ends", async () => {
    const subscription = await life.subscribe("04-02", "tried", { anchor: on("04-01") })
    expect(subscription).toMatchObject({ anchor: on("04-15"), trialEndsAt: on("04-15"), pending: null })
    for (const day of ["04-03", "04-20"]) {
      await life.switchTo(day, "tried", { anchor: on("04-01") })
      await life.use(day, 60)
    }
    expect(await life.bills("05-15")).toEqual([
      "04-01 04-15: usage 10",
      "04-15 05-15: base 3000, usage 60, minimum 940",
    ])
  })

  it("comes once for each subject, also from a free plan", async () => {
    await life.subscribe("04-01", "free")
    expect(await life.switchTo("04-05", "tried")).toMatchObject({ trialEndsAt: on("04-19") })
    await life.cancel("04-06")
    expect(await life.subscribe("04-07", "tried")).toMatchObject({ trialEndsAt: null, anchor: on("04-07") })
  })

  it("ends with a change that is effective now, which starts a whole cycle", async () => {
    await life.subscribe("04-01", "tried")
    await life.use("04-02", 50)
    await life.switchTo("04-05", "small")
    await life.use("04-06", 1_000)
    expect(await life.bills("05-05")).toEqual(["04-01 04-05:", "04-05 05-05: base 4900"])
  })
})

describe("the start and the interval", () => {
  it("prorates from today to a billing day, with that share of the allowance", async () => {
    const start = { startsAt: on("04-16"), anchor: on("05-01") }
    await life.subscribe("04-16", "small", start)
    await life.subscribe("04-17", "small", start)
    await life.use("04-20", 600)
    await expect(life.subscribe("04-18", "large", start)).rejects.toThrow(
      "startsAt: is for a subject with no running",
    )
    expect(await life.bills("06-01")).toEqual(["04-16 05-01: base 2450, usage 100", "05-01 06-01: base 4900"])
  })

  it("bills a monthly plan by the month after a yearly one, and never guesses", async () => {
    await life.subscribe("2025-01-01", "annual")
    await expect(life.subscribe("2025-06-01", "small")).rejects.toThrow("interval: is required")
    await expect(life.subscribe("2025-06-01", "monthly", { interval: "year" })).rejects.toThrow(
      "is for a month",
    )
    await life.subscribe("2025-06-01", "monthly")
    expect(await life.bills("02-01")).toEqual(["01-01 01-01: base 49000", "01-01 02-01: base 4900"])
  })

  it("refuses an anchor in Unix seconds, and one that would open over 400 periods", async () => {
    await expect(life.subscribe("04-01", "small", { anchor: new Date(1_775_001_600) })).rejects.toThrow(
      "over ten years ago",
    )
    await expect(
      life.subscribe("04-01", "small", { anchor: on("2025-02-25"), interval: "day" }),
    ).rejects.toThrow("over 400 periods")
    expect(await periodsOf(ledger.usage, life.subject)).toEqual([])
  })
})

it("bills light use of 12 models at 3 prices as 96 cents, not 72", async () => {
  await life.subscribe("04-01", "models")
  const event = { meter: "api", subject: life.subject, quantity: 10_000, occurredAt: on("04-02") }
  await ledger.usage.record(
    models.map((properties) => ({ ...event, properties })),
    { wait: true },
  )
  await life.bills("05-01")
  expect((await periodsOf(ledger.usage, life.subject))[0].total).toBe(96)
})

it("closes a subject's earlier periods before the one that is asked for", async () => {
  await life.subscribe("04-01", "small", { anchor: on("01-01") })
  const periods = await periodsOf(ledger.usage, life.subject)
  await expect(ledger.usage.closePeriod({ periodId: periods[3].id })).rejects.toThrow("cannot close before")
  await ledger.usage.closePeriod({ periodId: periods[2].id })
  const { results } = await ledger.usage.listResults({ subject: life.subject })
  expect(results.map(({ periodId }) => periodId)).toEqual(periods.slice(0, 3).map(({ id }) => id))
})

it("refuses a result that is written as release 0.1.0 does, for a period that is newer", async () => {
  await life.subscribe("04-01", "early")
  const [{ id }] = await periodsOf(ledger.usage, life.subject)
  const asReleased = `insert into usage_result (id, period_id, revision, watermark, arrivals, document)
    values ('ures_old', $1, 0, 0, 0, '{}')`
  await expect(ledger.sql(asReleased, [id])).rejects.toThrow("opened by a newer medusa-usage")
})
