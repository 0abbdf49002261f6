import { afterEach, describe, expect, it, onTestFinished, vi } from "vitest"
import { startModule } from "../harness/module"
import { eventsOf, startBehindProxy } from "../support/outage"
import { useLedger } from "./harness"
import { ALWAYS, logged } from "./quota-support"

const options = {
  billing: { closeDelayMs: 0 },
  plans: { pro: { currency: "usd", rates: [{ meter: "calls", unitAmount: 1 }] } },
  meters: { seats: { aggregation: "latest" as const } },
}
const ledger = useLedger(options)
const realNow = Date.now
const shiftClock = (ms: number) => void (Date.now = () => realNow() + ms)
afterEach(() => void (Date.now = realNow))

async function start() {
  const module = await startModule(ledger.url, options)
  onTestFinished(module.stop)
  return module.usage
}

const databaseNow = async () => Number((await ledger.sql("select usage_now() as now"))[0].now)
const eventsIn = async (subject: string, meter = "calls") =>
  (await ledger.usage.listEvents({ meter, subject, ...ALWAYS, limit: 1_000 })).events

describe.each([-3_600_000, -1_000, 1_000, 3_600_000])("with the application's clock off by %i ms", (skew) => {
  it("bills what is recorded between subscribing and cancelling", async () => {
    shiftClock(skew)
    const [usage, subject] = [await start(), `billed ${skew}`]
    await usage.subscribe({ subject, plan: "pro" })
    await usage.record(eventsOf(subject, 1_000))
    await usage.cancelSubscription({ subject, effective: "now" })
    await usage.flush()
    const [{ id }] = (await usage.listPeriods({ subject })).periods
    expect(await usage.closePeriod({ periodId: id })).toMatchObject({ result: { total: 1_000 } })
  })

  it("counts usage that follows an erasure", async () => {
    shiftClock(skew)
    const [usage, subject] = [await start(), `erased ${skew}`]
    await usage.eraseSubject({ subject })
    expect((await usage.record(eventsOf(subject, 1), { wait: true })).statuses).toEqual(["written"])
    expect(await logged(usage, subject)).toBe(1)
  })
})

it("dates events and decisions by the database's clock in an outage too", async () => {
  shiftClock(3_600_000)
  const { usage, proxy } = await startBehindProxy(ledger.url, options)
  const before = await databaseNow()
  proxy.refuse()
  await usage.record(eventsOf("outage", 1))
  expect(await usage.consume(eventsOf("outage", 1)[0])).toMatchObject({ allowed: true, degraded: true })
  proxy.restore()
  await vi.waitFor(() => usage.flush(), 10_000)
  const dates = (await eventsIn("outage")).map(({ occurredAt }) => Date.parse(occurredAt))
  expect(dates).toHaveLength(2)
  expect(Math.min(...dates)).toBeGreaterThan(before - 60_000)
  expect(Math.max(...dates)).toBeLessThanOrEqual(await databaseNow())
})

it("reads the clock again after the machine has slept", async () => {
  const usage = await start()
  const real = performance.now.bind(performance)
  const asleep = vi.spyOn(performance, "now").mockImplementation(() => real() - 3_600_000)
  const before = await databaseNow()
  await usage.record(eventsOf("slept", 1), { wait: true }).finally(() => asleep.mockRestore())
  expect(Date.parse((await eventsIn("slept"))[0].occurredAt)).toBeGreaterThan(before - 60_000)
})

it("keeps the order of readings that it dates, within and across calls, and dates none after their call", async () => {
  const usage = await start()
  const reading = (quantity: number) => ({ meter: "seats", subject: "ordered", quantity })
  const quantities = Array.from({ length: 200 }, (_, index) => index)
  await Promise.all([
    usage.record(quantities.slice(0, 100).map(reading)),
    ...quantities.slice(100).map((quantity) => usage.record(reading(quantity))),
  ])
  const now = await databaseNow()
  await usage.flush()
  const events = await eventsIn("ordered", "seats")
  expect(events.map(({ quantity }) => quantity)).toEqual(quantities)
  expect(Date.parse(events.at(-1)!.occurredAt)).toBeLessThanOrEqual(now + 1)
  expect(await logged(usage, "ordered", "seats")).toBe(199)
})
