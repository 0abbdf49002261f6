import { beforeEach, describe, expect, it } from "vitest"
import { statementOf } from "../../src/cli/statement"
import { digestOf } from "../../src/core/digests/digest"
import { verifyEvidence } from "../../src/core/evidence/verify"
import { DAY_MS, HOUR_MS } from "../../src/core/time"
import { parseOptions } from "../../src/modules/usage/options"
import { evidenceLines, periodsOf } from "./billing-support"
import { useLedger } from "./harness"
import { lifeOf, on } from "./plan-life-support"

const meters = {
  seats: { aggregation: "max", carry: true },
  users: { aggregation: "latest", carry: true },
  disk: { aggregation: "time_weighted" },
} as const
const plan = (...rates: object[]) => ({ currency: "usd", rates })
const plans = {
  seats: plan({ meter: "seats", unitAmount: 1_000 }, { meter: "users", unitAmount: 1 }),
  disk: plan({ meter: "disk", unitAmount: 300 }),
  hourly: plan({ meter: "disk", unitAmount: 1, perTime: "hour", includedUnits: 100 }),
  allowance: plan({ meter: "disk", unitAmount: 300, includedUnits: 8 }),
  sameAllowance: plan({ meter: "disk", unitAmount: 300, includedUnits: 8 }),
  kinds: plan({ meter: "disk", where: { kind: "ssd" }, unitAmount: 1_000 }, { meter: "disk", unitAmount: 1 }),
}
const ledger = useLedger({ plans, meters, billing: { closeDelayMs: 0 } })

let life: ReturnType<typeof lifeOf>
let subjects = 0
beforeEach(async () => {
  await ledger.sql("delete from usage_subscription")
  life = lifeOf(ledger, `cus_${++subjects}`)
})

const set = (meter: string, day: string, level: number, properties?: object) =>
  life.use(day, level, { meter, properties })
const april = (meter: string) => ({ meter, subject: life.subject, from: on("04-01"), to: on("05-01") })

describe("seats that carry over", () => {
  it("are billed in a month with no events, at their peak or at their last level", async () => {
    await life.subscribe("04-01", "seats")
    for (const meter of ["seats", "users"]) {
      await set(meter, "04-03", 5)
      await set(meter, "04-20", 3)
      await set(meter, "06-10", 2)
    }
    expect(await life.bills("07-01")).toEqual([
      "04-01 05-01: usage 5000, usage 3",
      "05-01 06-01: usage 3000, usage 3",
      "06-01 07-01: usage 3000, usage 2",
    ])
  })

  it("do not count when they are replaced at the window's first instant", async () => {
    const key = await set("seats", "03-03", 9)
    await set("seats", "04-01", 4)
    expect(await ledger.usage.aggregate(april("seats"))).toMatchObject({
      total: 4,
      carry: true,
      opening: { key, quantity: 9, occurredAt: on("03-03") },
    })
  })

  it("adjust every later period that a late event or a correction reaches, and no other", async () => {
    await set("seats", "03-03", 2)
    await life.subscribe("04-01", "seats")
    await set("seats", "06-01", 1)
    await life.bills("07-01")
    const late = async () => (await periodsOf(ledger.usage, life.subject)).filter((one) => one.hasLateUsage)
    await life.use("03-10", 1)
    expect(await late()).toEqual([])

    const key = await set("seats", "03-20", 7)
    await life.bills("07-03")
    await ledger.usage.correct({ key })
    const may = (await periodsOf(ledger.usage, life.subject))[1]
    expect(await ledger.usage.verifyPeriod(may.id)).toMatchObject({ intact: true, outstanding: -5_000 })
    expect((await life.bills("07-05")).filter((bill) => bill.includes("usage"))).toEqual([
      "04-01 05-01: usage 2000",
      "04-01 05-01 adjusted: usage 5000",
      "04-01 05-01 adjusted: usage -5000",
      "05-01 06-01: usage 2000",
      "05-01 06-01 adjusted: usage 5000",
      "05-01 06-01 adjusted: usage -5000",
      "06-01 07-01: usage 1000",
    ])
    expect(await late()).toEqual([])
  })

  it("do not reach a period that opened before the meter carried", async () => {
    const before = await ledger.start({
      plans: { seats: plans.seats },
      meters: { seats: { aggregation: "max" } },
    })
    await set("seats", "03-03", 2)
    await life.at("04-01")
    await before.usage.subscribe({ subject: life.subject, plan: "seats" })
    expect(await life.bills("06-01")).toEqual(["04-01 05-01:", "05-01 06-01: usage 2000"])
  })
})

describe("a level over time", () => {
  it("is billed in GB-months, the same in a short month as in a long one", async () => {
    await life.subscribe("01-01", "disk")
    await set("disk", "01-01", 10)
    await set("disk", "04-16", 20)
    await set("disk", "05-01", 0)
    expect(await life.bills("06-01")).toEqual([
      "01-01 02-01: usage 3000",
      "02-01 03-01: usage 3000",
      "03-01 04-01: usage 3000",
      "04-01 05-01: usage 4500",
      "05-01 06-01:",
    ])
  })

  it("is priced from its exact integral, though its mean is truncated to zero", async () => {
    await life.subscribe("04-01", "hourly")
    await set("disk", "04-10", 5)
    await set("disk", "04-11", 0)
    expect(await ledger.usage.aggregate(april("disk"))).toMatchObject({
      total: 0,
      integral: String(5 * 24 * HOUR_MS),
      opening: null,
    })
    expect(await life.bills("05-01")).toEqual(["04-01 05-01: usage 20"])
  })

  it("goes on counting toward the allowance after a change of plan", async () => {
    await set("disk", "03-01", 10)
    await life.subscribe("04-01", "allowance")
    await life.switchTo("04-16", "sameAllowance")
    expect(await life.bills("05-01")).toEqual(["04-01 04-16:", "04-16 05-01: usage 600"])
  })

  it("is a level of its own on each line, and is previewed as if it stayed", async () => {
    await set("disk", "03-01", 2, { kind: "ssd" })
    await set("disk", "03-02", 40, { kind: "hdd" })
    await life.subscribe("04-01", "kinds")
    expect((await (await life.at("04-02")).getSubject(life.subject)).preview).toMatchObject({ total: 2_040 })
    expect(await life.bills("05-01")).toEqual(["04-01 05-01: usage 2000, usage 40"])
  })

  it("has a row for each day on which it is held, also beyond 2^53 unit-milliseconds", async () => {
    await set("disk", "03-01", Number.MAX_SAFE_INTEGER)
    await set("disk", "04-03", 0)
    const { rows } = await ledger.usage.breakdown({ ...april("disk"), interval: "day" })
    const whole = [Number.MAX_SAFE_INTEGER, 0, String(BigInt(Number.MAX_SAFE_INTEGER) * BigInt(DAY_MS))]
    expect(rows.map((row) => [row.total, row.eventCount, row.integral])).toEqual([whole, whole, [0, 1, "0"]])
  })

  it("shows in the overview of a month that has no events", async () => {
    await set("disk", "2025-01-10", 6)
    await expect
      .poll(async () => (await ledger.usage.getOverview({ month: "2025-03" })).meters, { timeout: 30_000 })
      .toMatchObject([{ meter: "disk", total: "6", topSubjects: [{ subject: life.subject }] }])
  })
})

describe("the evidence of a carried level", () => {
  async function closedApril() {
    const key = await set("disk", "03-05", 10)
    await life.subscribe("04-01", "disk")
    await set("disk", "04-16", 20)
    await life.bills("05-01")
    const [{ id }] = await periodsOf(ledger.usage, life.subject)
    return { id, key, lines: await evidenceLines(ledger.usage, id) }
  }

  it("names the opening level in its statement", async () => {
    const statement = statementOf(await verifyEvidence((await closedApril()).lines)).join("\n")
    expect(statement).toContain("15: the mean level over time, from 1 event")
    expect(statement).toContain(`with a level of 10 carried in, which was set ${on("03-05")}`)
  })

  it("fails when the opening level is altered, even under a new digest of the result", async () => {
    const { lines } = await closedApril()
    const { opening } = JSON.parse(lines[1]).result.lines[0]
    const forgeries = [
      { ...opening, quantity: 11 },
      { ...opening, occurredAt: on("03-06") },
      { ...opening, occurredAt: on("04-02") },
      { ...opening, key: `uev_${"0".repeat(64)}` },
      { ...opening, quantity: "10" },
      null,
      undefined,
    ]
    for (const forged of forgeries) {
      const record = JSON.parse(lines[1])
      record.result.lines[0].opening = forged
      const { digest: _digest, ...result } = record.result
      record.result.digest = digestOf("uper", result)
      expect((await verifyEvidence(lines.with(1, JSON.stringify(record)))).ok).toBe(false)
    }
  })

  it("is no longer intact when the opening event is changed in the database", async () => {
    const { id, key } = await closedApril()
    await ledger.behindGuards(`update usage_log set quantity = 1 where key = '\\x${key.slice(4)}'`)
    expect(await ledger.usage.verifyPeriod(id)).toMatchObject({ intact: false, recomputedTotal: 3_150 })
  })
})

describe("the rules of a meter that carries", () => {
  it.each(Object.keys(meters))("keep the order of 9, 6, 2 in one call, so %s goes on at 2", async (meter) => {
    const usage = await life.at("03-10")
    const owners = Array.from({ length: 12 }, (_, index) => `${life.subject}-${index}`)
    const events = owners.flatMap((subject) => [9, 6, 2].map((quantity) => ({ meter, subject, quantity })))
    await usage.record(events, { wait: true })
    for (const subject of owners) expect((await usage.aggregate({ ...april(meter), subject })).total).toBe(2)
  })

  it("take an event back whole, and refuse a negative level", async () => {
    const key = await set("disk", "04-01", 10)
    await expect(ledger.usage.correct({ key, quantity: 4 })).rejects.toThrow("taken back whole")
    await expect(set("disk", "04-02", -3)).rejects.toThrow("taken back with correct")
  })

  it.each([
    [{ carry: true }, 'meters.m.carry: is for the aggregations "max" and "latest"'],
    [{ aggregation: "unique", property: "user", carry: true }, "meters.m.carry: is for"],
    [{ aggregation: "time_weighted", carry: false }, "meters.m.carry: cannot be false"],
  ])("refuse the options %j", (m, message) => {
    expect(() => parseOptions({ meters: { m } })).toThrow(message)
  })
})
