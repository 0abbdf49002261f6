import { beforeEach, describe, expect, it, vi } from "vitest"
import { until } from "../support/until"
import { useLedger } from "./harness"
import { logged, used } from "./quota-support"

const ledger = useLedger({
  billing: {
    quotas: [
      { meter: "calls", limit: 10 },
      { meter: "pages", limit: 3, per: "hour" },
      { meter: "pages", limit: 5, per: "day" },
      { meter: "emails", limit: 2, mode: "soft" },
    ],
  },
  plans: { pro: { currency: "usd", quotas: [{ meter: "calls", limit: 100 }] } },
})

let subjects = 0
let subject: string
beforeEach(async () => {
  subject = `cus_${++subjects}`
  await ledger.setClock("2026-03-10T10:30:00Z")
})

const call = (quantity: number, more = {}) => ({ meter: "calls", subject, quantity, ...more })
const consume = (quantity: number, more = {}) => ledger.usage.consume(call(quantity, more))
const AT = { occurredAt: "2026-03-10T10:00:00Z" }

describe("consume", () => {
  it("allows up to the limit, and records nothing of a refusal", async () => {
    expect(await consume(7)).toMatchObject({ allowed: true, used: 7, limit: 10, remaining: 3 })
    expect(await consume(4)).toMatchObject({
      allowed: false,
      reason: "limit_reached",
      used: 7,
      resetsAt: "2026-04-01T00:00:00.000Z",
      key: null,
    })
    expect(await consume(3)).toMatchObject({ allowed: true, exceeded: false, remaining: 0 })
    expect(await logged(ledger.usage, subject)).toBe(10)
  })

  it.each([0, -1, 0.5, "1", undefined])("refuses the quantity %j", async (quantity) => {
    await expect(consume(quantity as number)).rejects.toThrow("quantity")
  })

  it("takes no instant", () => expect(consume(1, AT)).rejects.toThrow("occurredAt: is not a known field"))

  it("counts a repeated key once, and refuses it with other facts or in another window", async () => {
    const key = { idempotencyKey: "a" }
    const answers = await Promise.all([consume(10, key), consume(10, key)])
    expect(answers).toMatchObject([{ duplicate: false }, { allowed: true, duplicate: true, used: 10 }])
    expect(await consume(10, key)).toMatchObject({ allowed: true, duplicate: true, key: answers[0].key })
    expect((await consume(1, key)).reason).toBe("key_reused")
    expect((await consume(10, { ...key, properties: { size: 2 } })).reason).toBe("key_reused")
    await ledger.setClock("2026-04-01T00:00:00Z")
    expect(await consume(10, key)).toMatchObject({ reason: "key_reused", used: 0 })
    expect(await logged(ledger.usage, subject)).toBe(10)
  })

  it("leaves a refused key unused", async () => {
    expect((await consume(11, { idempotencyKey: "a" })).allowed).toBe(false)
    expect(await consume(2, { idempotencyKey: "a" })).toMatchObject({ allowed: true, duplicate: false })
  })

  it("answers with the tightest quota, and starts each window at zero", async () => {
    const pages = (quantity: number) => consume(quantity, { meter: "pages" })
    expect(await pages(3)).toMatchObject({ limit: 3, remaining: 0, resetsAt: "2026-03-10T11:00:00.000Z" })
    await ledger.setClock("2026-03-10T11:00:00Z")
    expect(await pages(3)).toMatchObject({ allowed: false, limit: 5, quotas: [{ used: 0 }, { used: 3 }] })
    expect((await pages(2)).allowed).toBe(true)
  })

  it("lets a soft quota be passed, and a meter without one be used", async () => {
    expect(await consume(3, { meter: "emails" })).toMatchObject({ allowed: true, exceeded: true, used: 3 })
    expect(await consume(3, { meter: "free" })).toMatchObject({ allowed: true, limit: null, quotas: [] })
    expect(await logged(ledger.usage, subject, "free")).toBe(3)
  })

  it("counts what record has only queued, and what came before the counter", async () => {
    await ledger.usage.record([call(4, AT), call(50, { occurredAt: "2026-02-28T23:59:59.999Z" })])
    expect((await consume(1)).used).toBe(5)
    await ledger.usage.record(call(20, AT))
    expect(await consume(1)).toMatchObject({ allowed: false, used: 25, remaining: 0 })
  })

  it("carries the count through changes of plan, and opens a period with no job", async () => {
    await consume(10)
    await ledger.usage.subscribe({ subject, plan: "pro" })
    expect(await consume(1)).toMatchObject({ used: 11, limit: 100, resetsAt: "2026-04-10T10:30:00.000Z" })
    await ledger.setClock("2026-04-10T10:30:00Z")
    expect(await consume(30)).toMatchObject({ used: 30, resetsAt: "2026-05-10T10:30:00.000Z" })
    await ledger.setClock("2026-04-11T00:00:00Z")
    await ledger.usage.cancelSubscription({ subject, effective: "now" })
    expect(await consume(1)).toMatchObject({ allowed: false, used: 30, limit: 10 })
  })
})

it("carries the count into a first subscription whose anchor has just passed", async () => {
  await consume(10)
  await ledger.setClock("2026-03-11T00:00:01Z")
  await ledger.usage.subscribe({ subject, plan: "pro", anchor: "2026-03-11T00:00:00Z" })
  expect(await used(ledger.usage, subject)).toBe(10)
})

describe("headroom", () => {
  it("comes back with a correction, which leaves used as it is", async () => {
    const { key } = await consume(10)
    await ledger.usage.correct({ key: key!, quantity: 4 })
    expect(await consume(4)).toMatchObject({ allowed: true, used: 14, remaining: 0 })
  })

  it("is granted once, for this window, and outlasts a change of plan", async () => {
    const grant = call(5, { idempotencyKey: "sorry" }) as Parameters<typeof ledger.usage.grant>[0]
    expect(await ledger.usage.grant(grant)).toMatchObject({ duplicate: false, quotas: [{ limit: 15 }] })
    expect(await ledger.usage.grant(grant)).toMatchObject({ duplicate: true, quotas: [{ limit: 15 }] })
    await expect(ledger.usage.grant({ ...grant, quantity: 6 })).rejects.toThrow("already granted 5")
    await expect(ledger.usage.grant({ ...grant, meter: "pages" })).rejects.toThrow("hour, day")
    await ledger.usage.subscribe({ subject, plan: "pro" })
    expect((await consume(1)).limit).toBe(105)
    await ledger.setClock("2026-04-11T00:00:00Z")
    expect((await consume(1)).limit).toBe(100)
  })
})

describe("a reservation", () => {
  const reserve = (quantity: number, more = {}) => ledger.usage.reserve(call(quantity, more))
  const settle = ({ reservationId }: { reservationId: string | null }, ...quantities: number[]) =>
    ledger.usage.settle({ reservationId: reservationId!, events: quantities.map((each) => call(each, AT)) })

  it("holds allowance until it is settled, once", async () => {
    const held = await reserve(8)
    expect(held).toMatchObject({ used: 0, remaining: 2, expiresAt: "2026-03-10T10:35:00.000Z" })
    expect(await reserve(3)).toMatchObject({ allowed: false, reservationId: null })
    const both = await Promise.all([settle(held, 3), settle(held, 4)])
    expect(both).toMatchObject([{ written: 1 }, { written: 0, alreadySettled: true }])
    expect(await settle(held, 3)).toMatchObject({ alreadySettled: true, statuses: ["duplicate"] })
    expect(await settle(held, 5)).toMatchObject({ alreadySettled: true, statuses: ["conflict"] })
    const { problems } = await ledger.usage.listProblems({ limit: 1 })
    expect(problems).toMatchObject([
      { subject, event: { quantity: 5 }, reason: expect.stringContaining("settled") },
    ])
    expect(await consume(7)).toMatchObject({ allowed: true, used: 10 })
  })

  it("is the identity of its events, even of those that look like another's", async () => {
    for (let round = 0; round < 2; round++) {
      const { reservationId } = await ledger.usage.reserve(call(3))
      const settled = await ledger.usage.settle({ reservationId: reservationId!, events: [call(3, AT)] })
      expect(settled.statuses).toEqual(["written"])
    }
  })

  it("is settled with nothing, with more than it held, or after it expired", async () => {
    await settle(await reserve(10))
    const held = await reserve(10, { ttlMs: 1000 })
    await ledger.setClock(held.expiresAt!)
    expect((await consume(1)).allowed).toBe(true)
    await settle(held, 25)
    expect(await used(ledger.usage, subject)).toBe(26)
  })

  it("is the same one for a repeated key, until it is over", async () => {
    const held = await reserve(6, { idempotencyKey: "job" })
    const again = await reserve(6, { idempotencyKey: "job" })
    expect(again).toMatchObject({ duplicate: true, reservationId: held.reservationId, remaining: 4 })
    await settle(held, 1)
    expect((await reserve(6, { idempotencyKey: "job" })).reason).toBe("key_reused")
  })

  it("takes no negative event, and an unknown id fails only its own call", async () => {
    const held = await reserve(1)
    await expect(settle(held, -1)).rejects.toThrow("must not be negative")
    const both = await Promise.allSettled([settle({ reservationId: "ursv_none" }, 5), settle(held, 2)])
    expect(both).toMatchObject([{ reason: { type: "not_found" } }, { value: { written: 1 } }])
    expect(await logged(ledger.usage, subject)).toBe(2)
  })
})

it("drops counters and reservations 30 days after their end, and keeps the running ones", async () => {
  const rows = async (table: string) =>
    (await ledger.sql(`select from ${table} where subject_id = usage_subject_id($1)`, [subject])).length
  await ledger.usage.reserve(call(1))
  await ledger.setClock("2026-05-02T00:00:00Z")
  await consume(4)
  await ledger.usage.reserve(call(2))
  await ledger.usage.runUpkeep()

  expect([await rows("usage_counter"), await rows("usage_reservation")]).toEqual([1, 1])
  expect(await consume(1)).toMatchObject({ used: 5, remaining: 3 })
})

describe("thresholds", () => {
  const reached = () => ledger.emitted.filter(({ data }) => data.subject === subject).map(({ data }) => data)

  it("are announced once for each window, whichever process gets there", async () => {
    const other = await ledger.start({ billing: ledger.usage.options.billing })
    other.eventBus.emit = ledger.eventBus.emit
    const callers = Array.from({ length: 30 }, (_, index) => (index % 2 ? other : ledger).usage)
    await Promise.all(callers.map((usage) => usage.consume(call(1))))
    await ledger.setClock("2026-04-01T00:00:00Z")
    await consume(8)
    await until("all is emitted", async () => (await ledger.sql("select from usage_outbox")).length === 0)
    await other.stop()

    const seen = reached().map(({ from, threshold }) => `${String(from).slice(0, 7)} ${threshold}`)
    expect(seen.sort()).toEqual(["2026-03 100", "2026-03 80", "2026-04 80"])
  })

  it("are reached through record, and outlast a failing event bus", async () => {
    const emit = vi.spyOn(ledger.eventBus, "emit").mockRejectedValueOnce(new Error("down"))
    await ledger.usage.record(call(9, AT))
    await ledger.usage.flush()
    await until("the bus has failed", () => emit.mock.calls.length > 0)
    await ledger.usage.runUpkeep()
    await until("it is emitted", () => reached().length > 0)
    expect(reached()).toMatchObject([{ meter: "calls", threshold: 80, used: 9 }])
  })
})
