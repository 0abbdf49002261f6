import { beforeEach, describe, expect, it, vi } from "vitest"
import { startModule } from "../harness/module"
import { startProxy } from "../support/proxy"
import { useLedger } from "./harness"
import { lifeOf } from "./plan-life-support"

const plan = (terms: object) => ({ currency: "usd", ...terms })
const calls = (includedUnits: number) => [{ meter: "api", unitAmount: 1, includedUnits }]
const trial = { days: 15 }
const options = {
  plans: {
    metered: plan({ rates: calls(0) }),
    annual: plan({ interval: "year", baseAmount: 36_500, rates: calls(1_200_000) }),
    monthly: plan({ interval: "month", baseAmount: 3_600, rates: calls(100_000) }),
    committed: plan({ minimumAmount: 9_000, rates: calls(100_000) }),
    tried: plan({ baseAmount: 20_000, trial }),
    storage: plan({ rates: [{ meter: "disk", unitAmount: 100 }], trial }),
    seats: plan({ interval: "year", rates: [{ meter: "seats", unitAmount: 36_500 }], trial }),
    credited: plan({ rates: calls(0), included: { amount: 500 }, trial }),
  },
  meters: { seats: { aggregation: "max" }, disk: { aggregation: "time_weighted" } },
  billing: { closeDelayMs: 0 },
} as const
const ledger = useLedger(options)

let life: ReturnType<typeof lifeOf>
let subjects = 0
beforeEach(async () => {
  await ledger.sql("delete from usage_subscription")
  life = lifeOf(ledger, `cus_${++subjects}`)
})

describe("a change that leads to an early way out", () => {
  it("does not sell a year's allowance for a day and a month", async () => {
    await life.subscribe("04-01", "annual")
    await life.use("04-01", 1_200_000)
    await life.switchTo("04-02", "monthly")
    await life.cancel("04-03")
    expect(await life.bills("04-04")).toEqual(["04-01 04-02: base 36500", "04-02 04-03: base 3600"])
  })

  it("prorates the year once a month of the new plan costs more than the rest of it", async () => {
    await life.subscribe("2025-04-11", "annual")
    await life.switchTo("04-01", "monthly")
    expect(await life.bills("04-02")).toEqual(["04-11 04-01: base 35500"])
  })

  it("does not escape a minimum through another plan's trial", async () => {
    await life.subscribe("04-01", "committed")
    await life.use("04-01", 100_000)
    await life.switchTo("04-02", "tried")
    await life.cancel("04-03")
    expect(await life.bills("04-04")).toEqual(["04-01 04-02: minimum 9000", "04-02 04-03:"])
  })
})

describe("a trial", () => {
  it("bills half a month of storage as half a month", async () => {
    await life.subscribe("04-01", "storage")
    await life.use("04-01", 10, { meter: "disk" })
    expect(await life.bills("04-16")).toEqual(["04-01 04-16: usage 500"])
  })

  it("bills seats for its days, and not for a year", async () => {
    await life.subscribe("04-01", "seats")
    await life.use("04-01", 1, { meter: "seats" })
    expect(await life.bills("04-16")).toEqual(["04-01 04-16: usage 1500"])
  })

  it("bills seats only until an upgrade ends it", async () => {
    await life.subscribe("04-01", "seats")
    await life.use("04-01", 1, { meter: "seats" })
    await life.switchTo("04-03", "monthly")
    expect(await life.bills("04-04")).toEqual(["04-01 04-03: usage 200"])
  })

  it("has the whole of its included credit", async () => {
    await life.subscribe("04-01", "credited")
    await life.use("04-01", 600)
    expect(await life.bills("04-16")).toEqual(["04-01 04-16: usage 600, credit -500"])
  })
})

describe("an added rate", () => {
  it("charges seats only for the rest of the period", async () => {
    const save = async (day: string, rates: object[]) =>
      (await life.at(day)).savePlan({ name: "team", terms: plan({ rates }), existing: "next_period" })
    await save("04-01", calls(0))
    await life.subscribe("04-01", "team")
    await save("04-28", [...calls(0), { meter: "seats", unitAmount: 3_000 }])
    await life.use("04-29", 2, { meter: "seats" })
    await life.use("05-29", 2, { meter: "seats" })
    expect(await life.bills("06-01")).toEqual(["04-01 05-01: usage 600", "05-01 06-01: usage 6000"])
  })

  it("by volume is still charged once the subject has a spend limit", async () => {
    const save = async (day: string, rates: object[]) =>
      (await life.at(day)).savePlan({ name: "growing", terms: plan({ rates }), existing: "keep" })
    await save("04-01", calls(0))
    await life.subscribe("04-01", "growing")
    await save("04-05", [
      ...calls(0),
      { meter: "gpu", model: "volume", tiers: [{ upTo: null, unitAmount: 7 }] },
    ])
    await life.use("04-06", 100, { meter: "gpu" })
    await life.switchTo("04-07", "growing", { overrides: { spendLimit: 10_000 } })
    await life.use("05-06", 10, { meter: "gpu" })
    expect(await life.bills("06-01")).toEqual(["04-01 05-01: usage 700", "05-01 06-01: usage 70"])
  })
})

describe("held usage in an outage", () => {
  it.each(["the settlement", "the reservation"])(
    "is billed after a cancellation, if it struck %s",
    async (struck) => {
      await life.subscribe("04-01", "metered")
      await life.at("04-10")
      const proxy = await startProxy(ledger.url)
      const remote = await startModule(proxy.url, options)
      try {
        const held = { meter: "api", subject: life.subject, quantity: 100 }
        const reservesOffline = struck === "the reservation"
        if (reservesOffline) proxy.refuse()
        const { reservationId } = await (reservesOffline ? remote : ledger).usage.reserve(held)
        proxy.restore()
        await life.cancel("04-11")
        await life.at("04-12")
        await vi.waitFor(() => remote.usage["parts"].maintenance.refresh(), 15_000)

        if (!reservesOffline) proxy.refuse()
        const settler = reservesOffline ? ledger : remote
        expect(await settler.usage.settle({ reservationId: reservationId!, events: [held] })).toMatchObject({
          degraded: !reservesOffline,
        })
        proxy.restore()
        await vi.waitFor(() => remote.usage.flush(), 15_000)
        expect(await life.bills("04-13")).toEqual(["04-01 04-11: usage 100"])
      } finally {
        proxy.restore()
        await remote.stop()
        await proxy.close()
      }
    },
  )
})
