import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { afterAll, beforeAll, beforeEach, describe, expect, it, onTestFinished, vi } from "vitest"
import { usageLines } from "../../src/core/rating/result"
import { Outbox } from "../../src/modules/usage/notices/outbox"
import { meterTable } from "../../src/modules/usage/ingest/meter-table"
import { until } from "../support/until"
import { useLedger } from "./harness"
import { ALWAYS, clearOfMidnight, connect, logged, tablesHolding, used } from "./quota-support"

const scratch = mkdtempSync(join(tmpdir(), "usage-erasure-"))
const journalDir = join(scratch, "journal")
const terms = {
  currency: "usd",
  rates: [{ meter: "calls", unitAmount: 2 }],
  quotas: [{ meter: "calls", limit: 10 }],
}
const options = {
  journalDir,
  flushIntervalMs: 600_000,
  billing: { ...terms, closeDelayMs: 0 },
  plans: { pro: { ...terms, baseAmount: 500 } },
}
const ledger = useLedger(options)
afterAll(() => rmSync(scratch, { recursive: true }))
beforeAll(async () => {
  await ledger.sql("create table calls (who text, units int)")
  await ledger.sql(meterTable({ table: "calls", meter: "calls", subject: "who", quantity: "units" }).up)
})
beforeEach(clearOfMidnight)

const JANUARY = { startsAt: "2026-01-01T00:00:00Z", endsAt: "2026-02-01T00:00:00Z" }
const call = (subject: string, quantity: number, more = {}) => ({
  meter: "calls",
  subject,
  quantity,
  ...more,
})
const on = (day: number) => ({ occurredAt: `2026-01-${day}T00:00:00Z` })
const inAnHour = () => ({ occurredAt: new Date(Date.now() + 3_600_000) })
const journals = () =>
  readdirSync(journalDir)
    .map((file) => readFileSync(join(journalDir, file), "utf8"))
    .join()
const metadataOf = async (subject: string) =>
  (await ledger.usage.listEvents({ meter: "calls", subject, ...ALWAYS })).events.map(
    ({ metadata }) => metadata,
  )

describe("clearHistory", () => {
  it("removes the metadata from every table and journal, and changes no number", async () => {
    const metadata = { prompt: "SECRET" }
    const subject = "cus_clear"
    await ledger.usage.record([
      call(subject, 3, { ...on(10), metadata }),
      call("cus_other", 1, { metadata: { a: 1 } }),
    ])
    await ledger.usage.consume(call(subject, 2, { metadata, idempotencyKey: "a" }))
    await ledger.usage.record(call(subject, 9, { metadata, idempotencyKey: "a" }), { wait: true })
    const { result } = await ledger.usage.closePeriod({ subject, ...JANUARY })
    const numbers = async () => [
      (await ledger.usage.aggregate({ meter: "calls", subject, from: JANUARY.startsAt, to: JANUARY.endsAt }))
        .digest,
      await ledger.usage.getPeriodResult(result.periodId),
      (await ledger.usage.verifyPeriod(result.periodId)).matches,
    ]
    const before = await numbers()
    const other = await ledger.start(options)
    await other.usage.record([call(subject, 1, { metadata }), call(subject, 1, { ...inAnHour(), metadata })])
    expect(journals()).toContain("SECRET")
    expect(await tablesHolding(ledger.sql, "SECRET")).toEqual(["usage_metadata"])

    await ledger.usage.clearHistory({ subject })

    expect(journals()).not.toContain("SECRET")
    await other.usage.flush()
    expect(await tablesHolding(ledger.sql, "SECRET")).toEqual([])
    expect(await numbers()).toEqual([before[0], result, true])
    expect(await logged(ledger.usage, subject)).toBe(7)
    expect(await metadataOf("cus_other")).toEqual([{ a: 1 }])
  })

  it("keeps what is dated from before on, and what happens afterwards", async () => {
    const subject = "cus_part"
    await ledger.usage.record([10, 20].map((day) => call(subject, 1, { ...on(day), metadata: { day } })))
    await ledger.usage.clearHistory({ subject, before: on(20).occurredAt })
    await ledger.usage.record(call(subject, 1, { ...on(15), metadata: { day: 15 } }))
    expect(await metadataOf(subject)).toEqual([null, null, { day: 20 }])

    await ledger.usage.clearHistory({ subject })
    await ledger.usage.consume(call(subject, 1, { metadata: { later: true } }))
    expect(await metadataOf(subject)).toEqual([null, null, null, { later: true }])
  })
})

describe("eraseSubject", () => {
  it("bills everything, and leaves the name in the results only", async () => {
    const subject = "cus_gone"
    await ledger.usage.record(call(subject, 1, on(10)))
    await ledger.usage.closePeriod({ subject, ...JANUARY })
    await ledger.usage.record([call(subject, 10, on(11)), call(subject, 100, { occurredAt: JANUARY.endsAt })])
    await ledger.usage.subscribe({ subject, plan: "pro" })
    await ledger.usage.consume(call(subject, 9, { idempotencyKey: "a", metadata: { name: subject } }))
    await ledger.usage.record(call(subject, 8, { idempotencyKey: "a" }))
    await ledger.usage.grant({ ...call(subject, 5), idempotencyKey: "g" })
    const { reservationId } = await ledger.usage.reserve(call(subject, 1))
    await ledger.usage.settle({ reservationId: reservationId!, events: [] })
    await ledger.sql("insert into calls values ($1, 1000), ($1, -1)", [subject])
    const other = await ledger.start(options)
    await other.usage.record(call(subject, 10_000))

    const { results } = await ledger.usage.eraseSubject({ subject })

    expect(results.map(({ total }) => total)).toEqual([2, 20, 200, 500 + 2 * 11_009])
    expect(journals()).not.toContain(subject)
    const kept = ["log", "metadata", "hour", "counter", "reservation", "grant", "subscription"].map(
      (table) => `select '${table}' from usage_${table} where subject_id = usage_subject_id($1)`,
    )
    expect(await ledger.sql(kept.join(" union "), [subject])).toEqual([])
    await other.usage.flush()
    await expect(ledger.usage.settle({ reservationId: reservationId!, events: [] })).rejects.toThrow(
      "No reserv",
    )
    expect(await tablesHolding(ledger.sql, subject)).toEqual(["usage_result"])
    expect((await ledger.usage.eraseSubject({ subject })).results).toEqual(results)
  })

  it.each(["subscribed", "on the default terms"])("bills usage dated ahead, %s", async (subject) => {
    if (subject === "subscribed") await ledger.usage.subscribe({ subject, plan: "pro" })
    await ledger.usage.record([call(subject, 1), call(subject, 10, inAnHour())])
    const { results } = await ledger.usage.eraseSubject({ subject })
    expect(results.map(({ total }) => total)).toEqual([subject === "subscribed" ? 522 : 22])
  })

  it("gives a process on another disk two flush intervals to get its usage on the last bill", async () => {
    const { usage, stop } = await ledger.start({ billing: terms, flushIntervalMs: 500 })
    onTestFinished(stop)
    const askedAt = Date.now()
    const { erasedAt } = await usage.eraseSubject({ subject: "cus_far" })
    expect(Date.parse(erasedAt) - askedAt).toBeGreaterThanOrEqual(1_000)
  })

  it("lets nothing come back from a queue, a journal, an import or an open transaction", async () => {
    const subject = "cus_back"
    const imported = call(subject, 1, { ...on(10), metadata: { a: 1 } })
    await ledger.usage.record(imported, { wait: true })
    const elsewhere = join(scratch, "elsewhere")
    const other = await ledger.start({ ...options, journalDir: elsewhere })
    await other.usage.record([call(subject, 2), call(subject, 3, inAnHour())])
    for (const quantity of [1, 2]) await other.usage.record(call(subject, quantity, { idempotencyKey: "a" }))
    const host = await connect(ledger.url)
    await host.query(`begin; insert into calls values ('${subject}', 4)`)

    await ledger.usage.eraseSubject({ subject })

    await host.query("commit")
    cpSync(elsewhere, journalDir, { recursive: true })
    await ledger.start(options)
    await other.usage.flush()
    expect((await ledger.usage.record(imported, { wait: true })).statuses).toEqual(["duplicate"])
    expect(await logged(ledger.usage, subject)).toBe(0)
    expect(await tablesHolding(ledger.sql, subject)).toEqual(["usage_result"])
  })

  it("lets the same id start again from nothing", async () => {
    const subject = "cus_again"
    await ledger.usage.consume(call(subject, 10))
    await ledger.usage.eraseSubject({ subject })
    expect(await used(ledger.usage, subject)).toBe(0)
    await ledger.usage.consume(call(subject, 3))
    expect((await ledger.usage.eraseSubject({ subject })).results).toMatchObject([
      { total: 20 },
      { total: 6 },
    ])
  })
})

describe("an erased event that is sent again", () => {
  it("adds nothing, whatever its identity and its date", async () => {
    const subject = "cus_resent"
    const ahead = inAnHour()
    const events = [
      ...Array.from({ length: 4_500 }, (_, index) => call(subject, 1, { idempotencyKey: `${index}` })),
      call(subject, 1, { meter: "other", idempotencyKey: "a" }),
      call(subject, 1, { key: `uev_${"0".repeat(63)}1` }),
      call(subject, 1, ahead),
      call(subject, 1),
    ]
    const send = () => ledger.usage.record(events, { wait: true, idempotencyKey: "call" })
    const { keys } = await send()
    await ledger.usage.eraseSubject({ subject })

    expect(await send()).toMatchObject({ written: 0, deduplicated: events.length })
    await expect(ledger.usage.correct({ key: keys[0] })).rejects.toMatchObject({ type: "not_found" })
    expect(await tablesHolding(ledger.sql, subject)).toEqual(["usage_result"])

    const fresh = [call(subject, 7, ahead), call(subject, 70, { key: `uev_${"0".repeat(63)}2` })]
    await ledger.usage.record([...events, ...fresh], { idempotencyKey: "call" })
    expect(await logged(ledger.usage, subject)).toBe(77)
    await ledger.usage.eraseSubject({ subject })
    expect((await send()).written).toBe(0)
  })

  it("is refused by consume, and adds nothing through settle", async () => {
    const subject = "cus_replayed"
    const event = call(subject, 3, { idempotencyKey: "a" })
    await ledger.usage.consume(event)
    await ledger.usage.eraseSubject({ subject })

    expect(await ledger.usage.consume(event)).toMatchObject({ allowed: false, reason: "key_reused", used: 0 })
    const { reservationId } = await ledger.usage.reserve(call(subject, 3))
    const { statuses } = await ledger.usage.settle({ reservationId: reservationId!, events: [event] })
    expect(statuses).toEqual(["duplicate"])
    expect(await ledger.usage.consume({ ...event, idempotencyKey: "b" })).toMatchObject({ used: 3 })
  })
})

describe("usage around an erasure", () => {
  const pro = {
    currency: "usd",
    baseAmount: 500,
    rates: [{ meter: "calls", unitAmount: 2, includedUnits: 5 }],
  }

  /** `afterTheBill` runs once, when an erasure has written its bill and has not yet erased. */
  async function start(subject: string, subscribed: boolean, afterTheBill?: () => Promise<unknown>) {
    const billing = { ...(subscribed ? {} : pro), closeDelayMs: 0 }
    const { usage, eventBus, stop } = await ledger.start({
      plans: { pro },
      billing,
      flushIntervalMs: 600_000,
    })
    const deliver = vi.spyOn(Outbox.prototype, "deliver").mockImplementation(async function (this: Outbox) {
      if (this["eventBus"]() !== eventBus || (await usage.listResults({ subject })).results.length === 0)
        return
      deliver.mockRestore()
      await afterTheBill?.()
    })
    onTestFinished(() => stop().finally(() => deliver.mockRestore()))
    return usage
  }

  it.each([true, false])(
    "is billed on the last period up to the very end (subscribed: %s)",
    async (subscribed) => {
      const subject = `cus_busy_${subscribed}`
      const late = call(subject, 100, { idempotencyKey: "late" })
      const usage = await start(subject, subscribed, async () => {
        await ledger.usage.record([late, call(subject, 1_000, inAnHour())], { wait: true })
        await ledger.sql("insert into calls values ($1, 10000)", [subject])
      })
      if (subscribed) await usage.subscribe({ subject, plan: "pro" })
      await usage.record(call(subject, 10))

      const { results } = await usage.eraseSubject({ subject })

      expect(results.map(({ total }) => total)).toEqual([510, 22_200])
      expect((await usage.record(late, { wait: true })).written).toBe(0)
      expect(await tablesHolding(ledger.sql, subject)).toEqual(["usage_result"])
    },
  )

  it("is either billed or kept when it never stops", async () => {
    const subject = "cus_endless"
    const usage = await start(subject, true)
    await usage.subscribe({ subject, plan: "pro" })
    let [written, erased] = [0, false]
    const recording = async () => {
      while (!erased) {
        const answer = await ledger.usage.record(call(subject, 1), { wait: true })
        written += answer.written!
      }
    }
    const traffic = Promise.all([recording(), recording()])
    await until("there is usage", () => written > 0)
    const { results } = await usage.eraseSubject({ subject }).finally(() => (erased = true))
    await traffic

    const billed = usageLines(results.flatMap(({ lines }) => lines)).reduce(
      (sum, line) => sum + line.quantity,
      0,
    )
    expect(billed + (await logged(usage, subject))).toBe(written)
  })

  it("is billed on the same period when the erasure fails and is repeated", async () => {
    const subject = "cus_interrupted"
    const usage = await start(subject, true, () => Promise.reject(new Error("cut off")))
    await usage.subscribe({ subject, plan: "pro" })
    await usage.record(call(subject, 10))
    await expect(usage.eraseSubject({ subject })).rejects.toThrow("cut off")
    await usage.record(call(subject, 100, inAnHour()))

    expect((await usage.eraseSubject({ subject })).results.map(({ total }) => total)).toEqual([510, 200])
  })

  it.each([true, false])(
    "is billed at once after events dated ahead (subscribed: %s)",
    async (subscribed) => {
      const subject = `cus_returning_${subscribed}`
      const usage = await start(subject, subscribed)
      for (const event of [call(subject, 10, inAnHour()), call(subject, 20)]) {
        if (subscribed) await usage.subscribe({ subject, plan: "pro" })
        await usage.record([call(subject, 0), event])
        await usage.eraseSubject({ subject })
      }
      const { results } = await usage.listResults({ subject })
      expect(results.map(({ total }) => total)).toEqual([510, 530])
    },
  )
})
