import { expect, it, onTestFinished } from "vitest"
import { startModule } from "../harness/module"
import type { UsagePluginOptions } from "../../src/modules/usage/options"
import { eventsOf } from "../support/outage"
import { useLedger } from "./harness"
import { clearOfMidnight, tablesHolding } from "./quota-support"

const billing = {
  currency: "usd",
  rates: [{ meter: "calls", unitAmount: 2 }],
  quotas: [{ meter: "calls", limit: 100, thresholds: [50] }],
}
const SLOW = { billing, flushIntervalMs: 600_000 }
const ledger = useLedger(SLOW)

async function start(options: UsagePluginOptions) {
  const module = await startModule(ledger.url, options)
  onTestFinished(module.stop)
  return module
}

it("bills, in an erasure, what a process with a longer flush interval has acknowledged", async () => {
  const quick = await start({ billing, flushIntervalMs: 100 })
  await ledger.usage.record(eventsOf("cus_slow", 3))
  expect((await quick.usage.eraseSubject({ subject: "cus_slow" })).results).toMatchObject([{ total: 6 }])
  await ledger.usage.flush()
  expect((await ledger.usage.listProblems({})).problems).toEqual([])
})

it("lists an acknowledged event that an erasure overtook, without its subject", async () => {
  const eraser = await start({ ...SLOW, billing: { ...billing, closeDelayMs: 0 } })
  const billed = { meter: "calls", subject: "cus_overtaken", quantity: 1, idempotencyKey: "billed" }
  await eraser.usage.record(billed, { wait: true })
  await ledger.usage.record([
    billed,
    { ...billed, quantity: 7, idempotencyKey: "late", properties: { a: 1 } },
  ])

  await eraser.usage.eraseSubject({ subject: "cus_overtaken" })
  await ledger.usage.record({ ...billed, idempotencyKey: "history", occurredAt: "2020-01-01T00:00:00Z" })
  await ledger.usage.flush()
  const { problems } = await ledger.usage.listProblems({})
  expect(problems).toMatchObject([
    { kind: "set_aside", subject: null, reason: expect.stringContaining("not billed") },
  ])
  expect(problems[0].event).toEqual({ meter: "calls", quantity: 7, occurredAt: expect.any(String) })
  expect(await tablesHolding(ledger.sql, "cus_overtaken")).toEqual(["usage_result"])
})

it("announces, once, a threshold that a process reached just before it stopped", async () => {
  await clearOfMidnight()
  const stopped = await start(SLOW)
  await stopped.usage.record({ meter: "calls", subject: "cus_half", quantity: 60 })
  await stopped.stop()

  await ledger.usage.flush()
  await ledger.usage.flush()
  expect(
    [...stopped.emitted, ...ledger.emitted].filter(({ data }) => data.subject === "cus_half"),
  ).toMatchObject([{ data: { threshold: 50, used: 60 } }])
  expect(await ledger.sql("select from usage_threshold_check")).toEqual([])
})

it("queues no check for a meter without quotas, or for a decision, which does its own", async () => {
  await ledger.usage.record({ meter: "free", subject: "cus_quiet", quantity: 1 }, { wait: true })
  await ledger.usage.consume({ meter: "calls", subject: "cus_quiet", quantity: 1 })
  expect(await ledger.sql("select from usage_threshold_check")).toEqual([])
})
