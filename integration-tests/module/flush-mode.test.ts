import { afterEach, expect, it, vi } from "vitest"
import { journalFiles } from "../support/journal"
import { eventsOf, rowsOf, startBehindProxy } from "../support/outage"
import { until } from "../support/until"
import { useLedger } from "./harness"

const ledger = useLedger()
afterEach(() => void vi.unstubAllEnvs())

function startOnHeroku(flushMode?: "buffered" | "immediate") {
  vi.stubEnv("DYNO", "web.1")
  return startBehindProxy(ledger.url, { flushMode, flushIntervalMs: 60_000 })
}

it("commits before it returns where no file lasts, and says so at boot and in the status", async () => {
  const { usage, infos } = await startOnHeroku()
  const results = await Promise.all(eventsOf("dyno", 20).map((event) => usage.record(event)))
  expect(results.map(({ statuses }) => statuses[0])).toEqual(Array(20).fill("written"))
  expect(await rowsOf(ledger.url, "dyno")).toBe(20)

  const status = await usage.getStatus()
  expect(status).toMatchObject({ flushMode: "immediate", lastFlush: { events: 20 }, journal: { files: 0 } })
  expect(infos.filter((line) => line.includes("Heroku"))).toEqual([`medusa-usage: ${status.flushModeReason}`])
})

it.each(["refuse", "silence"] as const)("uses the journal there only in an outage: %s", async (fault) => {
  const { usage, proxy } = await startOnHeroku()
  proxy[fault]()
  for (const event of eventsOf(fault, 3)) expect((await usage.record(event)).statuses).toEqual(["queued"])
  expect(journalFiles(usage.options.journalDir)).not.toEqual([])

  proxy.restore()
  await until("the journal is empty", () => journalFiles(usage.options.journalDir).length === 0)
  expect(await usage.record(eventsOf(fault, 1))).toMatchObject({ written: 1 })
  expect(await rowsOf(ledger.url, fault)).toBe(4)
})

it("does not take one lost answer for an outage", async () => {
  const { usage, proxy } = await startOnHeroku()
  void proxy.dropAnswerTo("usage_append")
  expect((await usage.record(eventsOf("lost answer", 1))).written).not.toBeNull()
  expect(await rowsOf(ledger.url, "lost answer")).toBe(1)
})

it("obeys an explicit mode", async () => {
  const buffered = await startOnHeroku("buffered")
  expect((await buffered.usage.record(eventsOf("explicit", 1))).statuses).toEqual(["queued"])
  expect((await buffered.usage.getStatus()).flushModeReason).toContain("A kill can lose events")

  const immediate = await startOnHeroku("immediate")
  immediate.proxy.refuse()
  await expect(immediate.usage.record(eventsOf("explicit", 1))).rejects.toMatchObject({ type: "unavailable" })
})
