import { afterEach, beforeEach, expect, it, vi } from "vitest"
import type { UsagePluginOptions } from "../../src/modules/usage/options"
import { createLedger, type Ledger } from "./harness"

const OPTIONS: UsagePluginOptions = {
  flushIntervalMs: 20,
  meters: {
    peak: { aggregation: "max" },
    level: { aggregation: "latest" },
    users: { aggregation: "unique", property: "user" },
  },
  plans: {
    basic: {
      currency: "usd",
      rates: [
        { meter: "sms", unitAmount: 4 },
        { meter: "tokens", where: { model: "large" }, unitAmount: 1 },
      ],
    },
  },
}

let ledger: Ledger
let usage: Awaited<ReturnType<Ledger["start"]>>["usage"]

beforeEach(async () => {
  ledger = await createLedger()
  // With the clock stopped a survey takes no time, and so is always due.
  await ledger.setClock("2024-03-20T00:00:00Z")
  usage = (await ledger.start(OPTIONS)).usage
})
afterEach(() => ledger.close())

const event = (meter, subject, quantity, day, properties?) => ({
  meter,
  subject,
  quantity,
  occurredAt: `2024-${day}T12:00:00Z`,
  properties,
})

/** The first survey to end may have begun before the last write, so this waits for the second. */
async function surveyed() {
  await usage.runUpkeep()
  await usage.runUpkeep()
  const overview = await usage.getOverview()
  await usage.runUpkeep()
  return overview
}

/** Makes the stored survey one that was slow, as at full size, so that it is kept. */
const keepSurvey = () => ledger.sql("update usage_survey set took_ms = 30000")

it("totals each meter as aggregate does, whatever its aggregation", async () => {
  for (const meter of ["sms", "peak", "level", "users"]) {
    await usage.record([
      event(meter, "a", 9, "03-01", { user: "x" }),
      event(meter, "b", 5, "03-01", { user: "x" }),
      event(meter, "b", 7, "03-31", { user: "y" }),
      event(meter, "a", 100, "02-29", { user: "z" }),
      event(meter, "a", 100, "04-01", { user: "z" }),
    ])
  }
  const { meters, from, to } = await surveyed()
  expect(meters.map(({ meter, total, live }) => [meter, total, live])).toEqual([
    ["level", "7", false],
    ["peak", "9", false],
    ["sms", "21", true],
    ["users", "2", false],
  ])
  for (const { meter, days, topSubjects } of meters) {
    const { rows } = await usage.breakdown({ meter, from, to, interval: "day" })
    expect(days.map(({ day, total }) => [day, +total])).toEqual(
      rows.map((row) => [row.from.slice(0, 10), row.total]),
    )
    expect(topSubjects).toHaveLength(2)
    expect(+topSubjects[0].total).toBeGreaterThanOrEqual(+topSubjects[1].total)
    for (const { subject, total } of topSubjects) {
      expect(+total).toBe((await usage.aggregate({ meter, subject, from, to })).total)
    }
  }
})

it("keeps sums exact and current while a slow survey is kept", async () => {
  await usage.record(event("sms", "a", Number.MAX_SAFE_INTEGER, "03-01"))
  await surveyed()
  await keepSurvey()
  const { keys } = await usage.record([
    event("sms", "b", Number.MAX_SAFE_INTEGER, "03-02"),
    event("sms", "b", 5, "03-03"),
  ])
  await usage.correct({ key: keys[1], quantity: 4 })

  const { meters, surveyedAt, surveying } = await usage.getOverview({ month: "2024-03" })
  expect(meters).toMatchObject([
    { total: "18014398509481983", eventCount: 4, topSubjects: [{ subject: "a" }] },
  ])
  expect([surveyedAt, surveying]).toEqual(["2024-03-20T00:00:00.000Z", false])
})

it("finds the usage that has no period or no rate", async () => {
  await usage.subscribe({ subject: "member", plan: "basic", anchor: "2024-03-10T00:00:00Z" })
  await usage.subscribe({ subject: "regular", plan: "basic", anchor: "2024-02-15T00:00:00Z" })
  await usage.record([
    event("sms", "stranger", 1, "03-01"),
    event("sms", "stranger", 1, "03-02"),
    event("sms", "member", 1, "03-09"),
    event("sms", "member", 1, "03-10"),
    event("sms", "regular", 1, "03-10"),
    event("tokens", "member", 1, "03-11", { model: "large" }),
    event("tokens", "member", 1, "03-11", { model: "small" }),
    event("fax", "regular", 1, "03-01"),
    event("fax", "regular", 1, "03-16"),
  ])
  expect((await surveyed()).unbilled).toEqual([
    { meter: "fax", reason: "no_rate", eventCount: 2, subjectCount: 1, subjects: ["regular"] },
    { meter: "sms", reason: "no_period", eventCount: 3, subjectCount: 2, subjects: ["stranger", "member"] },
    { meter: "tokens", reason: "no_rate", eventCount: 1, subjectCount: 1, subjects: ["member"] },
  ])
})

it("shows nothing of an erased subject, even from an older survey", async () => {
  await usage.record([
    event("sms", "leaver", 50, "03-01"),
    event("fax", "leaver", 1, "03-01"),
    event("sms", "stays", 2, "03-01"),
  ])
  expect(JSON.stringify(await surveyed())).toContain("leaver")
  await keepSurvey()
  await usage.eraseSubject({ subject: "leaver" })

  const overview = await usage.getOverview()
  expect(overview.meters).toMatchObject([{ meter: "sms", total: "2", topSubjects: [{ subject: "stays" }] }])
  const everything = [overview, await usage.listSubjects(), await ledger.sql("select * from usage_survey")]
  expect(JSON.stringify(everything)).not.toContain("leaver")
})

it("lets an append commit while another one on the same meter and day is open", async () => {
  await usage.record(event("sms", "a", 1, "03-01"), { wait: true })
  const other = await ledger.start(OPTIONS)
  const open = await other.knex.transaction()
  await open.raw(`insert into usage_log (subject_id, meter_id, occurred_ms, quantity, sequence, recorded_ms, key, source, properties)
    select subject_id, meter_id, occurred_ms, 10, sequence, recorded_ms, sha256(key), '', '' from usage_log`)
  await usage.record(event("sms", "b", 100, "03-01"), { wait: true })
  expect((await usage.getOverview()).meters[0].total).toBe("101")
  await open.commit()
  expect((await usage.getOverview()).meters[0].total).toBe("111")
})

it("folds the days of ended connections, and repairs them with the rollups", async () => {
  for (const subject of ["a", "b", "c"]) {
    const other = await ledger.start(OPTIONS)
    await other.usage.record(event("sms", subject, 2, "03-01"), { wait: true })
    await other.stop()
  }
  await vi.waitFor(async () => {
    await surveyed()
    expect(await ledger.sql("select total from usage_day")).toEqual([{ total: "6" }])
  }, 45_000)

  await ledger.sql("update usage_day set total = 99")
  await Promise.all([usage.checkRollups({ repair: true }), usage.checkRollups({ repair: true })])
  expect((await usage.getOverview()).meters[0].total).toBe("6")
})

it("finds subjects by any part of the id, taken as text, with an exact match first", async () => {
  const subjects = ["Acme", "a-me", "me", "me%", "other"]
  await usage.record(subjects.map((subject) => event("sms", subject, 1, "03-01")))
  await usage.subscribe({ subject: "me", plan: "basic" })

  const found: string[] = []
  let cursor: string | null = null
  do {
    const page = await usage.listSubjects({ search: "me", limit: 1, cursor })
    found.push(...page.subjects.map(({ subject }) => subject))
    cursor = page.nextCursor
  } while (cursor)
  expect(found).toEqual(["me", "Acme", "a-me", "me%"])
  expect((await usage.listSubjects({ search: "%" })).subjects).toEqual([
    { subject: "me%", plan: null, meters: ["sms"] },
  ])
  expect((await usage.listSubjects({ search: "ACM" })).subjects).toMatchObject([{ subject: "Acme" }])
  expect((await usage.listSubjects()).subjects.map(({ plan }) => plan)).toEqual([
    null,
    null,
    "basic",
    null,
    null,
  ])
})

it("refuses a month that is none", async () => {
  await expect(usage.getOverview({ month: "2024-13" })).rejects.toThrow("month: must be a month")
})
