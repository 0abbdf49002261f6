import { beforeAll, describe, expect, it } from "vitest"
import { digestOf } from "../../src/core/digests/digest"
import { nextResult, periodOf } from "../../src/core/rating/result"
import { price } from "../../src/core/rating/version-1"
import type { UsageLine } from "../../src/core/rating/rating"
import { verifyEvidence } from "../../src/core/evidence/verify"
import { evidenceLines, JANUARY, use } from "./billing-support"
import { useLedger } from "./harness"

const ledger = useLedger({
  billing: { currency: "usd", rates: ["api", "sms"].map((meter) => ({ meter, unitAmount: 2 })) },
})
const hour = (n: number) => `2026-01-15T${n}:00:00.000Z`
let subjects = 0

beforeAll(() => use(ledger.usage, "other", 1, hour(10)))

/** A closed period of a new subject. `first` and `second` are the conditions that find two of its rows. */
async function closed() {
  const subject = `cus_${++subjects}`
  const row = async (quantity: number, at: number, more = {}) =>
    `key = '\\x${(await use(ledger.usage, subject, quantity, hour(at), more)).slice(4)}'`
  const first = await row(5, 10, { source: "eu", properties: { model: "large" } })
  const second = await row(7, 12)
  await row(1, 14, { meter: "sms" })
  const { result } = await ledger.usage.closePeriod({ subject, ...JANUARY })
  expect(await verdict(result.periodId)).toMatchObject({
    matches: true,
    intact: true,
    settled: true,
    hours: [],
    problems: [],
  })
  return { subject, first, second, result, id: result.periodId }
}

async function verdict(periodId: string) {
  const found = await ledger.usage.verifyPeriod(periodId)
  const hours = found.lines.flatMap((line) =>
    line.hours.map(({ hour, cause }) => `${line.meter} ${hour.slice(11, 13)} ${cause}`),
  )
  return { ...found, hours }
}

const store = (result: { id: string }, document: object | null) =>
  ledger.behindGuards(
    `update usage_result set document = '${JSON.stringify(document)}' where id = '${result.id}'`,
  )

describe("a row changed behind the guards", () => {
  it.each([
    ["quantity = 6", 2, ["api 10 altered"]],
    ["occurred_ms = occurred_ms + 1", 0, ["api 10 altered"]],
    ["occurred_ms = occurred_ms + 3600000", 0, ["api 10 altered", "api 11 altered"]],
    ["occurred_ms = 0", -10, ["api 10 altered"]],
    ["key = sha256(key)", 0, ["api 10 altered"]],
    ["source = 'us'", 0, ["api 10 altered"]],
    [`properties = '{"model":"small"}'`, 0, ["api 10 altered"]],
    [`properties = '{"model": "large"}'`, 0, ["api 10 altered"]],
    ["meter_id = usage_meter_id('sms')", 0, ["api 10 altered", "sms 10 altered"]],
    ["subject_id = usage_subject_id('other')", -10, ["api 10 altered"]],
    ["sequence = sequence + 1000000", 0, ["api 10 altered"]],
  ])("is caught and placed: %s", async (change, totalDelta, hours) => {
    const { id, first } = await closed()
    await ledger.behindGuards(`update usage_log set ${change} where ${first}`)
    expect(await verdict(id)).toMatchObject({
      matches: false,
      intact: false,
      settled: false,
      totalDelta,
      hours,
    })
    if (!change.includes(": "))
      expect((await verifyEvidence(await evidenceLines(ledger.usage, id))).ok).toBe(false)
  })

  it.each(["recorded_ms = recorded_ms + 1", "sequence = sequence - 1"])(
    "is caught though no digest covers it: %s",
    async (change) => {
      const { id, first } = await closed()
      await ledger.behindGuards(`update usage_log set ${change} where ${first}`)
      expect(await verdict(id)).toMatchObject({
        matches: false,
        intact: false,
        totalDelta: 0,
        problems: [expect.stringContaining("arrival")],
      })
    },
  )

  it("is caught when its properties are priced on and no longer JSON", async () => {
    const rates = [{ meter: "api", where: { model: "large" }, unitAmount: 2 }]
    const { usage } = await ledger.start({ billing: { currency: "usd", rates } })
    const key = await use(usage, "garbled", 5, hour(10), { properties: { model: "large" } })
    const { result } = await usage.closePeriod({ subject: "garbled", ...JANUARY })
    await ledger.behindGuards(
      `update usage_log set properties = '{"model":"large"' where key = '\\x${key.slice(4)}'`,
    )
    expect(await verdict(result.periodId)).toMatchObject({
      matches: false,
      intact: false,
      storedTotal: 10,
      recomputedTotal: NaN,
      problems: [expect.stringContaining("JSON")],
    })
  })

  it("is caught when another change keeps the sum", async () => {
    const { id, first, second } = await closed()
    await ledger.behindGuards(`update usage_log set quantity = 6 where ${first} or ${second}`)
    expect(await verdict(id)).toMatchObject({
      matches: false,
      totalDelta: 0,
      hours: ["api 10 altered", "api 12 altered"],
      lines: [
        { meter: "api", matches: false },
        { meter: "sms", matches: true },
      ],
    })
  })

  it("is caught when it is deleted, and told from a late one", async () => {
    const { id, subject, second } = await closed()
    await ledger.behindGuards(`delete from usage_log where ${second}`)
    await use(ledger.usage, subject, 7, hour(20))
    expect(await verdict(id)).toMatchObject({
      intact: false,
      totalDelta: 0,
      hours: ["api 12 altered", "api 20 late"],
    })
  })

  it("is caught when only an adjustment covered it", async () => {
    const { id, subject } = await closed()
    await use(ledger.usage, subject, 1, hour(21))
    await ledger.usage.adjustPeriod(id)
    await ledger.behindGuards(`update usage_log set source = 'x' where occurred_ms = ${Date.parse(hour(21))}`)
    expect(await verdict(id)).toMatchObject({
      hours: ["api 21 altered"],
      problems: [expect.stringContaining("Revision 1")],
    })
  })
})

describe("a result changed behind the guards", () => {
  it.each([
    { total: 1 },
    { total: 26.5 },
    { currency: "jpy" },
    { subject: "other" },
    { to: "never" },
    { closedAt: JANUARY.endsAt },
    { terms: null },
    { lines: [] },
    { lines: null },
    { lines: [null] },
    { digest: "uper_0" },
  ])("is caught: %j", async (change) => {
    const { id, result } = await closed()
    await store(result, { ...result, ...change })
    expect(await verdict(id)).toMatchObject({
      matches: false,
      recomputedTotal: 26,
      problems: [expect.stringContaining("edited")],
    })
  })

  it.each([{ total: "lots" }, { total: 1e30 }, null])("has no total to compare: %j", async (change) => {
    const { id, result } = await closed()
    await store(result, change && { ...result, ...change })
    expect(await verdict(id)).toMatchObject({
      intact: false,
      storedTotal: NaN,
      recomputedTotal: 26,
      outstanding: NaN,
      problems: [expect.stringContaining("edited")],
    })
    expect((await ledger.usage.listPeriods()).periods).toContainEqual(
      expect.objectContaining({ id, total: null }),
    )
  })

  it.each([{ terms: null }, { to: "never" }, { lines: null }])(
    "is caught when it was broken and its digest made to fit: %j",
    async (change) => {
      const { id, result } = await closed()
      const forged = { ...result, ...change, digest: undefined }
      await store(result, { ...forged, digest: digestOf("uper", forged) })
      expect(await verdict(id)).toMatchObject({ intact: false, recomputedTotal: 26 })
    },
  )

  it("is caught when its digest was made to fit", async () => {
    const { id, result } = await closed()
    const forged = { ...result, total: 1, digest: undefined }
    await store(result, { ...forged, digest: digestOf("uper", forged) })
    expect(await verdict(id)).toMatchObject({ matches: false, totalDelta: 25 })
  })

  it("is caught when it was rated again on other terms", async () => {
    const { id, result } = await closed()
    const rates = result.terms.rates!.map((rate) => ({ ...rate, unitAmount: 1 }))
    const lines = (result.lines as UsageLine[]).map((line, n) => ({
      ...line,
      ...price(rates[n], line.quantity),
    }))
    await store(
      result,
      nextResult({ ...periodOf(result), terms: { ...result.terms, rates } }, lines, [], result.closedAt),
    )
    expect(await verdict(id)).toMatchObject({ matches: false, problems: [expect.stringContaining("terms")] })
  })
})

it("calls a late event late, leaves the result as it is, and is settled by an adjustment", async () => {
  const { id, subject, result } = await closed()
  await use(ledger.usage, subject, 4, hour(12), { source: "replay" })
  await use(ledger.usage, subject, 1, hour(13), { meter: "new" })
  const late = {
    matches: false,
    intact: true,
    storedTotal: 26,
    recomputedTotal: 34,
    totalDelta: 8,
    hours: ["api 12 late", "new 13 late"],
  }
  expect(await verdict(id)).toMatchObject({ ...late, settled: false, outstanding: 8 })
  expect(await verifyEvidence(await evidenceLines(ledger.usage, id))).toMatchObject({
    ok: true,
    eventCount: 3,
  })

  await ledger.usage.adjustPeriod(id)
  expect(await verdict(id)).toMatchObject({ ...late, settled: true, outstanding: 0 })
  expect(await ledger.usage.getPeriodResult(id)).toEqual(result)
})

it("reads no rollup and writes none", async () => {
  const { id, subject } = await closed()
  const ofSubject = `subject_id = usage_subject_id('${subject}')`
  await ledger.sql(`update usage_hour set total = 999, hash = null where ${ofSubject}`)
  expect((await verdict(id)).matches).toBe(true)
  expect(await ledger.sql(`select from usage_hour where ${ofSubject} and hash is not null`)).toEqual([])
  await ledger.sql(`delete from usage_hour where ${ofSubject}`)
  expect((await verdict(id)).matches).toBe(true)
})

it("exports evidence that spans pages within one instant", async () => {
  const event = { meter: "api", subject: "many", quantity: 1, occurredAt: hour(10) }
  await ledger.usage.record(
    Array(4_000)
      .fill(event)
      .map((same, n) => ({ ...same, idempotencyKey: `call-${n}` })),
  )
  const { result } = await ledger.usage.closePeriod({ subject: "many", ...JANUARY })
  expect(await verifyEvidence(await evidenceLines(ledger.usage, result.periodId))).toMatchObject({
    ok: true,
    eventCount: 4_000,
  })
})
