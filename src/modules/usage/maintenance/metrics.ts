import { metrics } from "@opentelemetry/api"
import type { ProcessStatus } from "./status"

/** Units are written as OpenTelemetry does: "By" for bytes, and braces around what is only counted. */
type Reading = [unit: string, read: (status: ProcessStatus) => number]

const GAUGES: Record<string, Reading> = {
  healthy: ["{state}", (status) => Number(status.healthy)],
  "buffer.events": ["{event}", ({ buffer }) => buffer.events],
  "buffer.oldest_age_ms": ["ms", ({ buffer }) => buffer.oldestAgeMs ?? 0],
  "buffer.waiting_for_room": ["{event}", ({ buffer }) => buffer.waitingForRoom],
  "journal.writable": ["{state}", ({ journal }) => Number(journal.writable)],
  "journal.files": ["{file}", ({ journal }) => journal.files],
  "journal.bytes": ["By", ({ journal }) => journal.bytes],
  "journal.kept_files": ["{file}", ({ journal }) => journal.kept.length],
  "last_flush.duration_ms": ["ms", ({ lastFlush }) => lastFlush?.durationMs ?? 0],
  "last_error.timestamp_ms": ["ms", ({ lastError }) => (lastError ? Date.parse(lastError.at) : 0)],
}

const COUNTERS: Record<string, Reading> = {
  "events.written": ["{event}", ({ counts }) => counts.written],
  "events.duplicates": ["{event}", ({ counts }) => counts.duplicates],
  "events.conflicts": ["{event}", ({ counts }) => counts.conflicts],
  "events.set_aside": ["{event}", ({ counts }) => counts.setAside],
  "events.refused": ["{event}", ({ counts }) => counts.refused],
  "events.replayed": ["{event}", ({ journal }) => journal.replayed],
}

/** Observed when a collector asks, so they cost nothing on the hot path, and nothing at all without one. */
export function registerMetrics(status: () => ProcessStatus): void {
  const meter = metrics.getMeter("medusa-usage")
  for (const [name, [unit, read]] of Object.entries(GAUGES)) {
    meter
      .createObservableGauge(`medusa_usage.${name}`, { unit })
      .addCallback((result) => result.observe(read(status())))
  }
  for (const [name, [unit, read]] of Object.entries(COUNTERS)) {
    meter
      .createObservableCounter(`medusa_usage.${name}`, { unit })
      .addCallback((result) => result.observe(read(status())))
  }
}
