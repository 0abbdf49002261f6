import { expect, test } from "vitest"
import { useLedger } from "./harness"

const HOUR = 3_600_000
const MARCH = { from: "2026-03-01T00:00:00.000Z", to: "2026-04-01T00:00:00.000Z" }
const PERIOD = { startsAt: MARCH.from, endsAt: MARCH.to }

const rates = [
  { meter: "tokens", where: { model: "large" }, unitAmount: 10 },
  { meter: "tokens", unitAmount: 1 },
  { meter: "seats", unitAmount: 1 },
]
const options = {
  flushIntervalMs: 1,
  billing: { currency: "usd", rates },
  meters: { seats: { aggregation: "max" as const } },
}
const ledger = useLedger(options)

/** Three hours of 100 events, half of them large. At these rates they cost 1,650. */
async function busyPeriod(subject: string) {
  await ledger.usage.record(
    Array.from({ length: 300 }, (_, n) => ({
      meter: "tokens",
      subject,
      quantity: 1,
      occurredAt: new Date(Date.parse(MARCH.from) + (n * HOUR) / 100),
      properties: { model: n % 2 ? "large" : "small", region: n % 3 ? "eu" : "us", request: `${n}` },
    })),
  )
  await ledger.usage.runUpkeep()
  return (await ledger.usage.openPeriod({ subject, ...PERIOD })).id
}

const ofSubject = (subject) => `subject_id = usage_subject_id('${subject}')`
const byGroup = async (subject, groupBy, usage = ledger.usage) =>
  (await usage.breakdown({ meter: "tokens", subject, ...MARCH, groupBy })).rows.map(({ total }) => total)
/** Afterwards an answer is the same as before only if it came from a cache. */
const zeroEvents = (subject) =>
  ledger.behindGuards(`update usage_log set quantity = 0 where ${ofSubject(subject)}`)

test("an amount so far and a breakdown by a priced property read no event, and a preview has no digests", async () => {
  const id = await busyPeriod("cached")
  await zeroEvents("cached")
  const preview = await ledger.usage.previewPeriod(id)
  expect(preview.total).toBe(1_650)
  expect(JSON.stringify(preview)).not.toContain("usnap_")
  expect(await byGroup("cached", "model")).toEqual([150, 150])
  expect(await byGroup("cached", "region")).toEqual([0, 0])

  await ledger.usage.record({ meter: "tokens", subject: "cached", quantity: 7, occurredAt: MARCH.from })
  expect((await ledger.usage.previewPeriod(id)).total).toBe(1_657)
})

test("a new dimension is right at once and cached by the job, except where it has a value for each event", async () => {
  await busyPeriod("listed")
  const { usage } = await ledger.start({
    ...options,
    meters: { tokens: { dimensions: ["region", "request"] } },
  })
  expect(await byGroup("listed", "region", usage)).toEqual([200, 100])
  await usage.runUpkeep()
  await zeroEvents("listed")
  expect(await byGroup("listed", "region", usage)).toEqual([200, 100])
  expect(await byGroup("listed", "request", usage)).toEqual(Array(300).fill(0))

  await (await ledger.start(options)).usage.runUpkeep()
  expect(await ledger.sql("select distinct names from usage_property_hour")).toEqual([{ names: ["model"] }])
})

test.each(["usage_property_hour", "usage_line_total"])(
  "checkRollups finds and mends a wrong %s",
  async (table) => {
    const id = await busyPeriod(table)
    if (table === "usage_line_total") await ledger.usage.previewPeriod(id)
    await ledger.sql(`update ${table} set totals[1] = 999 where ${ofSubject(table)}`)
    expect((await ledger.usage.previewPeriod(id)).total).not.toBe(1_650)

    const { wrong } = await ledger.usage.checkRollups({ subject: table, repair: true })
    expect(wrong).toContainEqual({ meter: "tokens", subject: table, hour: MARCH.from })
    expect((await ledger.usage.previewPeriod(id)).total).toBe(1_650)
    expect((await ledger.usage.checkRollups({ subject: table })).wrong).toEqual([])
  },
)

test("a total that is stored while its subject is being erased does not outlive the erasure", async () => {
  await busyPeriod("racing")
  const [{ asked }] = await ledger.sql(
    `select format('select usage_may_cache(%s, %s, %s, %s) as may', subject_id, meter_id, first_ms, last_sequence) as asked
     from usage_hour where ${ofSubject("racing")} limit 1`,
  )
  expect(await ledger.sql(asked)).toEqual([{ may: true }])
  await ledger.usage.closePeriod({ subject: "racing", ...PERIOD })
  await ledger.usage.eraseSubject({ subject: "racing" })
  expect(await ledger.sql(asked)).toEqual([{ may: false }])
})

test("amounts that are asked for while two processes record, in any order of time, end up exact", async () => {
  const id = await busyPeriod("busy")
  const { usage: other } = await ledger.start(options)
  await Promise.all(
    [ledger.usage, other, ledger.usage, other].map(async (usage, caller) => {
      let before = 0
      for (let n = 0; n < 25; n++) {
        const occurredAt = new Date(Date.parse(MARCH.from) + ((n * 7 + caller) % 5) * HOUR + caller)
        const event = {
          meter: "tokens",
          subject: "busy",
          quantity: 1,
          occurredAt,
          idempotencyKey: `${caller} ${n}`,
        }
        await usage.record(event, { wait: true })
        const { total } = await usage.previewPeriod(id)
        expect(total).toBeGreaterThan(before)
        before = total
      }
    }),
  )
  expect((await other.previewPeriod(id)).total).toBe(1_750)
  expect((await other.checkRollups({ subject: "busy" })).wrong).toEqual([])
})

test("verification finds a bill that a wrong hourly maximum has changed", async () => {
  await ledger.usage.record(
    { meter: "seats", subject: "max", quantity: 5, occurredAt: MARCH.from },
    { wait: true },
  )
  await ledger.sql(`update usage_hour set largest = 500 where ${ofSubject("max")}`)
  const { result } = await ledger.usage.closePeriod({ subject: "max", ...PERIOD })
  expect(await ledger.usage.verifyPeriod(result.periodId)).toMatchObject({
    matches: false,
    storedTotal: 500,
    recomputedTotal: 5,
  })
})

test("a breakdown by source uses the event's source, and properties.source the property", async () => {
  const event = { meter: "tokens", subject: "sources", occurredAt: MARCH.from }
  await ledger.usage.record([
    { ...event, quantity: 1, source: "gateway", properties: { source: "app" } },
    { ...event, quantity: 2 },
  ])
  const { rows } = await ledger.usage.breakdown({
    meter: "tokens",
    subject: "sources",
    ...MARCH,
    groupBy: ["source", "properties.source"],
  })
  expect(rows).toMatchObject([
    { group: { source: "gateway", "properties.source": "app" }, total: 1 },
    { group: { source: null, "properties.source": null }, total: 2 },
  ])
})
