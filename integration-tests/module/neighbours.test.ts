import { describe, expect, it } from "vitest"
import { meterTable } from "../../src/modules/usage/ingest/meter-table"
import { eventsOf, holdLock, rowsOf } from "../support/outage"
import { until } from "../support/until"
import { useLedger } from "./harness"

const rates = [{ meter: "calls", unitAmount: 1 }]
const quotas = [{ meter: "calls", limit: 1_000 }]
const ledger = useLedger({
  flushIntervalMs: 100,
  billing: { currency: "usd", quotas },
  plans: { pro: { currency: "usd", rates, quotas } },
})
const window = { meter: "calls", from: "2020-01-01T00:00:00Z", to: "2100-01-01T00:00:00Z" }
const callOf = (subject: string) => ({ meter: "calls", subject, quantity: 1 })
const waitingForLocks = async () =>
  (
    await ledger.sql(
      "select from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'",
    )
  ).length

describe("while one subject is being erased", () => {
  it("serves all others, and that subject's calls afterwards", async () => {
    const { usage } = ledger
    await ledger.sql(
      `create table call (customer text); ${meterTable({ table: "call", meter: "calls", subject: "customer" }).up}`,
    )
    await usage.record([callOf("leaving"), callOf("staying")], { wait: true })
    // The erasure stops at this row, with the subject locked.
    const release = await holdLock(
      ledger.url,
      "select from usage_log where subject_id = usage_subject_id('leaving') for update",
    )
    const erasure = usage.eraseSubject({ subject: "leaving" })
    await until("the erasure is stuck", waitingForLocks)

    let ownCallsEnded = 0
    const own = [usage.consume(callOf("leaving")), usage.record(callOf("leaving"), { wait: true })]
    for (const call of own) void call.then(() => ownCallsEnded++)
    await ledger.sql("insert into call values ('leaving'), ('staying')")
    await usage.record([callOf("leaving"), callOf("staying")])

    expect(await usage.consume(callOf("staying"))).toMatchObject({ allowed: true, degraded: false, used: 4 })
    expect(await usage.record(callOf("staying"), { wait: true })).toMatchObject({ written: 1 })
    const { reservationId } = await usage.reserve(callOf("staying"))
    await usage.settle({ reservationId: reservationId!, events: [callOf("staying")] })
    await usage.subscribe({ subject: "staying", plan: "pro" })
    expect((await usage.aggregate({ ...window, subject: "staying" })).total).toBe(6)
    expect((await usage.getSubject("staying")).subscription?.plan).toBe("pro")
    expect(ownCallsEnded).toBe(0)

    await release()
    await erasure
    expect(await Promise.all(own)).toMatchObject([{ allowed: true, degraded: false }, { written: 1 }])
    await usage.flush()
    expect([await rowsOf(ledger.url, "leaving"), await rowsOf(ledger.url, "staying")]).toEqual([4, 6])
  })
})

describe("while reads are stuck", () => {
  it("subscribes, bills and clears history", async () => {
    const { usage } = ledger
    await usage.record(eventsOf("gone", 1), { wait: true })
    const release = await holdLock(ledger.url, "lock usage_day in access exclusive mode")
    const reads = Array.from({ length: 10 }, () => usage.getOverview())
    await until("reads fill their lane", async () => (await waitingForLocks()) >= 2)
    await usage.subscribe({ subject: "new", plan: "pro" })
    expect((await usage.runBilling()).failed).toEqual([])
    await usage.clearHistory({ subject: "gone" })
    await release()
    await Promise.all(reads)
  })

  it("gives one customer one connection, and stops its read once all its callers have left", async () => {
    const { usage } = ledger
    await usage.record(eventsOf("eager", 2))
    await usage.flush()
    const release = await holdLock(ledger.url, "lock usage_log, usage_hour")
    const leaving = new AbortController()
    const abandoned = Promise.allSettled(
      Array.from({ length: 5 }, () => usage.getCustomerUsage("eager", leaving)),
    )
    await until("the read is stuck", waitingForLocks)
    const later = Promise.allSettled(
      Array.from({ length: 5 }, () => usage.getCustomerUsage("eager", leaving)),
    )
    await usage.listProblems()
    expect(await waitingForLocks()).toBe(1)

    leaving.abort()
    const statuses = [...(await abandoned), ...(await later)].map(({ status }) => status)
    expect(new Set(statuses)).toEqual(new Set(["rejected"]))
    await until("the server has stopped too", async () => (await waitingForLocks()) === 0)

    const patient = usage.getCustomerUsage("eager")
    await release()
    expect((await patient).meters[0].days[0].total).toBe(2)
  })
})

it("creates no subject by looking at it", async () => {
  const { usage } = ledger
  expect((await usage.getSubject("typo")).quotas).toMatchObject([
    { meter: "calls", used: 0, remaining: 1_000 },
  ])
  expect(await usage.checkQuota({ meter: "calls", subject: "typo" })).toMatchObject({
    allowed: true,
    used: 0,
  })
  await usage.getCustomerUsage("typo")
  expect((await usage.listSubjects({ search: "typo" })).subjects).toEqual([])
})
