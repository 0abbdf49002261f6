import { metrics } from "@opentelemetry/api"
import { MeterProvider, MetricReader } from "@opentelemetry/sdk-metrics"
import { afterAll, beforeAll, expect, it, onTestFinished } from "vitest"
import { leaveFile, OTHER_DATABASE } from "../support/journal"
import { eventsOf, startBehindProxy } from "../support/outage"
import { until } from "../support/until"
import { createLedger, type Ledger } from "./harness"

let ledger: Ledger
beforeAll(async () => {
  ledger = await createLedger()
  await ledger.sql("alter table usage_log add check (source <> 'poison')")
})
afterAll(() => ledger.close())

class Collector extends MetricReader {
  protected async onShutdown() {}
  protected async onForceFlush() {}

  async units() {
    const [scope] = (await this.collect()).resourceMetrics.scopeMetrics
    return Object.fromEntries(scope.metrics.map(({ descriptor }) => [descriptor.name, descriptor.unit]))
  }

  async figures() {
    const [scope] = (await this.collect()).resourceMetrics.scopeMetrics
    return Object.fromEntries(
      scope.metrics.map((metric) => [metric.descriptor.name, metric.dataPoints[0].value]),
    )
  }
}

it("says what waits, for how long and why, while the database is gone and after", async () => {
  const { usage, proxy } = await startBehindProxy(ledger.url)
  expect(await usage.getStatus()).toMatchObject({ healthy: true, lastError: null, lastFlush: null })

  proxy.refuse()
  await usage.record(eventsOf("acme", 3))
  await until("they have waited", async () => (await usage.getStatus()).buffer.oldestAgeMs! >= 100)
  await expect(usage.flush()).rejects.toThrow()
  const during = await usage.getStatus()
  expect(during).toMatchObject({
    healthy: false,
    buffer: { events: 3 },
    journal: { files: 1 },
    conflicts: null,
  })
  expect(during.buffer.oldestAgeMs).toBeGreaterThanOrEqual(100)
  expect(during.lastError?.message).toMatch(
    /^A flush failed: The usage database is not available \(.+\)\. Try again shortly\.$/,
  )
  const { password, host } = new URL(proxy.url)
  for (const secret of [host, password].filter(Boolean))
    expect(during.lastError?.message).not.toContain(secret)

  proxy.restore()
  await until("it is healthy", async () => (await usage.getStatus()).healthy)
  expect(await usage.getStatus()).toMatchObject({
    buffer: { events: 0, oldestAgeMs: null },
    journal: { files: 0, bytes: 0 },
    lastFlush: { events: 3 },
    lastError: { message: expect.stringContaining("is not available") },
  })
})

it("gives the same figures as OpenTelemetry metrics", async () => {
  const collector = new Collector()
  metrics.setGlobalMeterProvider(new MeterProvider({ readers: [collector] }))
  onTestFinished(() => metrics.disable())
  const { usage } = await ledger.start({ flushIntervalMs: 60_000 })
  const event = { meter: "calls", subject: "metrics", quantity: 1, idempotencyKey: "once" }
  await usage.record([event, event, event, { ...event, quantity: 2 }, ...eventsOf("metrics", 4)])
  await usage.record({ ...event, idempotencyKey: "bad", source: "poison" })
  await usage.flush()
  leaveFile(usage.options.journalDir, OTHER_DATABASE, [event])
  await usage.runUpkeep()
  await usage.record(eventsOf("metrics", 7))

  const status = await usage.getStatus()
  expect(status).toMatchObject({ conflicts: [{ subject: "metrics" }], setAside: [{ subject: "metrics" }] })
  expect(status.counts).toEqual({ written: 5, duplicates: 2, conflicts: 1, setAside: 1, refused: 0 })
  const units = await collector.units()
  expect(Object.values(units)).not.toContain("")
  expect(units).toMatchObject({
    "medusa_usage.buffer.oldest_age_ms": "ms",
    "medusa_usage.journal.bytes": "By",
    "medusa_usage.events.written": "{event}",
  })
  expect(await collector.figures()).toEqual({
    "medusa_usage.healthy": 1,
    "medusa_usage.buffer.events": 7,
    "medusa_usage.buffer.oldest_age_ms": expect.toSatisfy((ms: number) => ms >= status.buffer.oldestAgeMs!),
    "medusa_usage.buffer.waiting_for_room": 0,
    "medusa_usage.journal.writable": 1,
    "medusa_usage.journal.files": 1,
    "medusa_usage.journal.bytes": status.journal.bytes,
    "medusa_usage.journal.kept_files": 1,
    "medusa_usage.last_flush.duration_ms": status.lastFlush!.durationMs,
    "medusa_usage.last_error.timestamp_ms": 0,
    "medusa_usage.events.written": 5,
    "medusa_usage.events.duplicates": 2,
    "medusa_usage.events.conflicts": 1,
    "medusa_usage.events.set_aside": 1,
    "medusa_usage.events.refused": 0,
    "medusa_usage.events.replayed": 0,
  })
})
