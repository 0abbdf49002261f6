import { beforeEach, describe, expect, it } from "vitest"
import { verifyEvidence } from "../../src/core/evidence/verify"
import { evidenceLines, JANUARY, perCall, periodsOf, use } from "./billing-support"
import { useLedger } from "./harness"

const options = {
  flushIntervalMs: 60_000,
  meters: { users: { aggregation: "unique" as const, property: "user" } },
  billing: {
    currency: "usd",
    rates: [
      { meter: "api", unitAmount: 2 },
      { meter: "tokens", where: { model: "large" }, unitAmount: 30 },
      { meter: "tokens", where: { model: "small" }, unitAmount: 1 },
      { meter: "sms", unitAmount: 5, includedUnits: 100 },
      { meter: "users", unitAmount: 100 },
    ],
  },
}
const ledger = useLedger(options)
const MID = "2026-01-15T12:00:00.000Z"
const END = Date.parse(JANUARY.endsAt)

beforeEach(() => ledger.setClock("2026-06-01"))

const close = async (subject: string, usage = ledger.usage) =>
  (await usage.closePeriod({ subject, ...JANUARY })).result
const eventsAbout = (periodId: string) => ledger.emitted.filter(({ data }) => data.periodId === periodId)

describe("opening", () => {
  it("gives the same period again, and refuses any overlap", async () => {
    const open = (window: object) => ledger.usage.openPeriod({ subject: "twice", ...JANUARY, ...window })
    expect(await open({})).toEqual(await open({}))
    await expect(open({ endsAt: new Date(END + 1) })).rejects.toThrow("overlap")
    await expect(open({ startsAt: new Date(END - 1), endsAt: "2026-03-01T00:00:00Z" })).rejects.toThrow(
      "overlap",
    )
    await expect(open({ startsAt: "2025-01-01T00:00:00Z", endsAt: "2027-01-01T00:00:00Z" })).rejects.toThrow(
      "overlap",
    )
    await expect(open({ endsAt: JANUARY.startsAt })).rejects.toThrow("endsAt: must be after startsAt")
  })

  it("bills once when closes with ends 1 ms apart race", async () => {
    await use(ledger.usage, "apart", 5, MID)
    const other = await ledger.start(options)
    const closes = await Promise.allSettled(
      [ledger, other, ledger, other].map(({ usage }, ms) =>
        usage.closePeriod({ subject: "apart", ...JANUARY, endsAt: new Date(END + ms) }),
      ),
    )
    await other.stop()
    expect(closes.filter(({ status }) => status === "fulfilled")).toHaveLength(1)
    expect(await periodsOf(ledger.usage, "apart")).toMatchObject([{ total: 10 }])
  })
})

describe("closing", () => {
  it("puts the last millisecond and the end in two periods", async () => {
    await use(ledger.usage, "edge", 1, "2026-01-31T23:59:59.999Z")
    await use(ledger.usage, "edge", 2, JANUARY.endsAt)
    const february = await ledger.usage.closePeriod({
      subject: "edge",
      startsAt: JANUARY.endsAt,
      endsAt: "2026-03-01T00:00:00Z",
    })
    expect([(await close("edge")).total, february.result.total]).toEqual([2, 4])
  })

  it("waits two flush intervals, and so bills what another process held at the end", async () => {
    const other = await ledger.start(options)
    await other.usage.record({ meter: "api", subject: "wait", quantity: 400, occurredAt: MID })
    await ledger.usage.record({ meter: "api", subject: "wait", quantity: 50, occurredAt: MID })
    const { id } = await ledger.usage.openPeriod({ subject: "wait", ...JANUARY })
    await ledger.setClock(END + 119_999)
    await expect(close("wait")).rejects.toThrow("cannot close before 2026-02-01T00:02:00.000Z")
    expect(await ledger.usage.getPeriodResult(id)).toBeNull()

    await other.stop()
    await ledger.setClock(END + 120_000)
    expect((await close("wait")).total).toBe(900)
  })

  it("leaves no period behind when it is refused", async () => {
    const mistyped = { subject: "refused", ...JANUARY, endsAt: "2062-02-01T00:00:00Z" }
    await expect(ledger.usage.closePeriod(mistyped)).rejects.toThrow("cannot close before")
    expect(await periodsOf(ledger.usage, "refused")).toEqual([])
  })

  it("is refused without terms, and takes the first that the host sets", async () => {
    const bare = await ledger.start()
    await use(bare.usage, "bare", 4, MID)
    await bare.usage.openPeriod({ subject: "bare", ...JANUARY })
    await expect(close("bare", bare.usage)).rejects.toThrow("has no terms")
    const { total, periodId } = await close("bare")
    expect(total).toBe(8)
    expect((await bare.usage.verifyPeriod(periodId)).matches).toBe(true)
    await bare.stop()
  })

  it("shows usage that no rate prices", async () => {
    await use(ledger.usage, "unpriced", 3, MID, { meter: "Api" })
    await use(ledger.usage, "unpriced", 4, MID, { meter: "tokens", properties: { model: "new" } })
    await use(ledger.usage, "unpriced", 5, MID, { meter: "tokens" })
    expect((await close("unpriced")).lines.slice(5)).toMatchObject([
      { meter: "Api", rate: null, quantity: 3, amount: 0 },
      { meter: "tokens", rate: null, quantity: 9, amount: 0 },
    ])
  })

  it("counts two values at one instant as 2 unique, as the preview did", async () => {
    for (const user of ["a", "b"])
      await use(ledger.usage, "unique", 1, MID, { meter: "users", properties: { user } })
    const preview = await ledger.usage.previewPeriod(
      (await ledger.usage.openPeriod({ subject: "unique", ...JANUARY })).id,
    )
    expect(await close("unique")).toMatchObject({ total: 200, lines: preview.lines })
  })

  it("writes a result that the database will not change", async () => {
    await close("guarded")
    for (const change of [
      "update usage_result set revision = 9",
      "delete from usage_result",
      "truncate usage_result",
    ]) {
      await expect(ledger.sql(change)).rejects.toThrow("append-only")
    }
  })
})

describe("adjusting", () => {
  it("refunds a charge priced by model in full, and free usage not at all", async () => {
    const charged = await use(ledger.usage, "refund", 10, MID, {
      meter: "tokens",
      properties: { model: "large" },
    })
    await use(ledger.usage, "refund", 50, MID, { meter: "tokens", properties: { model: "small" } })
    const free = await use(ledger.usage, "refund", 60, MID, { meter: "sms" })
    const { periodId, total } = await close("refund")
    expect(total).toBe(350)
    expect(await ledger.usage.adjustPeriod(periodId)).toBeNull()

    await ledger.usage.correct({ key: charged })
    expect(await ledger.usage.adjustPeriod(periodId)).toMatchObject({ revision: 1, total: -300 })
    await ledger.usage.correct({ key: free })
    expect(await ledger.usage.adjustPeriod(periodId)).toMatchObject({ revision: 2, total: 0 })
    expect(eventsAbout(periodId).map(({ name }) => name)).toEqual([
      "usage_period.closed",
      "usage_period.adjusted",
      "usage_period.adjusted",
    ])
    expect(await verifyEvidence(await evidenceLines(ledger.usage, periodId))).toMatchObject({ ok: true })
  })

  it("takes back a top-up to the minimum, and never bills the base again", async () => {
    const { usage, stop } = await ledger.start({ billing: { ...perCall(1, 10), minimumAmount: 50 } })
    await use(usage, "minimum", 5, MID)
    const { periodId, lines } = await close("minimum", usage)
    await stop()
    expect(lines).toMatchObject([
      { type: "base", amount: 10 },
      { amount: 5 },
      { type: "minimum", amount: 35 },
    ])

    await use(ledger.usage, "minimum", 95, MID)
    expect(await ledger.usage.adjustPeriod(periodId)).toMatchObject({
      total: 60,
      lines: [
        { quantity: 95, amount: 95, cumulative: { quantity: 100 } },
        { type: "minimum", amount: -35 },
      ],
    })
  })

  it("bills each event once when writes, closes and adjustments race", async () => {
    const other = await ledger.start(options)
    const { id } = await ledger.usage.openPeriod({ subject: "race", ...JANUARY })
    const writing = async () => {
      for (let n = 0; n < 60; n++) await use(other.usage, "race", 1, MID, { idempotencyKey: `call-${n}` })
    }
    const billing = async ({ usage }: typeof other) => {
      await close("race", usage)
      for (let n = 0; n < 8; n++) await usage.adjustPeriod(id)
    }
    await Promise.all([writing(), billing(ledger), billing(other)])
    await other.stop()
    await ledger.usage.runBilling()
    await ledger.setClock("2026-06-02")
    await ledger.usage.runBilling()

    expect(await ledger.usage.getPeriod(id)).toMatchObject({ total: 120, hasLateUsage: false })
    expect(await verifyEvidence(await evidenceLines(ledger.usage, id))).toMatchObject({
      ok: true,
      eventCount: 60,
    })
  })
})

it("lists a result until it is marked, and keeps the first mark", async () => {
  const { id: resultId } = await close("invoiced")
  const unmarked = async () =>
    (await ledger.usage.listResults({ subject: "invoiced", invoiced: false })).results
  expect(await unmarked()).toMatchObject([{ id: resultId }])
  expect((await ledger.usage.markInvoiced({ resultId, invoiceId: "a" })).alreadyInvoiced).toBe(false)
  expect(await ledger.usage.markInvoiced({ resultId, invoiceId: "b" })).toMatchObject({
    alreadyInvoiced: true,
    result: { invoiceId: "a" },
  })
  expect(await unmarked()).toEqual([])
  await expect(ledger.usage.markInvoiced({ resultId: "ures_0" })).rejects.toThrow("No result has the id")
})

it("lists a period as invoiced while all its results are", async () => {
  const subject = "listed"
  const listed = async () => {
    const pages = [true, false].map((invoiced) => ledger.usage.listPeriods({ subject, invoiced }))
    return (await Promise.all(pages)).map(({ periods }) => periods.length)
  }
  const { id: periodId } = await ledger.usage.openPeriod({ subject, ...JANUARY })
  expect(await listed()).toEqual([0, 0])
  const { id: resultId } = await close(subject)
  expect(await listed()).toEqual([0, 1])
  await ledger.usage.markInvoiced({ resultId })
  expect(await listed()).toEqual([1, 0])
  await use(ledger.usage, subject, 1, MID)
  const adjustment = await ledger.usage.adjustPeriod(periodId)
  expect(await listed()).toEqual([0, 1])
  await ledger.usage.markInvoiced({ resultId: adjustment!.id })
  expect(await listed()).toEqual([1, 0])
})

describe("the outbox", () => {
  const alone = useLedger(options)
  const emittedFor = (id: string) => alone.emitted.filter(({ data }) => data.id === id)

  it("emits later, once, when the bus fails during a close", async () => {
    const { emit } = alone.eventBus
    alone.eventBus.emit = () => Promise.reject(new Error("no bus"))
    const { id, periodId } = await close("fails", alone.usage)
    alone.eventBus.emit = emit
    await alone.usage.runUpkeep()
    await alone.usage.runUpkeep()
    expect(emittedFor(id)).toEqual([{ name: "usage_period.closed", data: { id, periodId } }])
  })

  it("holds up neither closes nor reads while the bus hangs, and emits once when it is back", async () => {
    const { emit } = alone.eventBus
    let resume!: () => void
    const resumed = new Promise<void>((resolve) => (resume = resolve))
    alone.eventBus.emit = (messages) => resumed.then(() => emit(messages))
    const results = [await close("hangs-1", alone.usage), await close("hangs-2", alone.usage)]
    expect((await alone.usage.listResults({ subject: "hangs-1" })).results).toHaveLength(1)

    resume()
    await expect
      .poll(() => alone.usage.runUpkeep().then(() => alone.sql("select from usage_outbox")), {
        timeout: 30_000,
      })
      .toEqual([])
    expect(results.map(({ id }) => emittedFor(id).length)).toEqual([1, 1])
  })

  it("keeps its messages in a process that has bound no subscriber", async () => {
    const subscribers = new Map()
    Object.assign(alone.eventBus, { eventToSubscribersMap: subscribers })
    const { id } = await close("migrating", alone.usage)
    expect(emittedFor(id)).toEqual([])
    subscribers.set("order.placed", [])
    await alone.usage.runUpkeep()
    expect(emittedFor(id)).toHaveLength(1)
  })
})
