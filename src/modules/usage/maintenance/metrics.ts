import { metrics } from "@opentelemetry/api"
import type { ProcessStatus } from "./status"

type Reading = (status: ProcessStatus) => number

const GAUGES: Record<string, Reading> = {
  healthy: (status) => Number(status.healthy),
  "buffer.events": ({ buffer }) => buffer.events,
  "buffer.oldest_age_ms": ({ buffer }) => buffer.oldestAgeMs ?? 0,
  "buffer.waiting_for_room": ({ buffer }) => buffer.waitingForRoom,
  "journal.writable": ({ journal }) => Number(journal.writable),
  "journal.files": ({ journal }) => journal.files,
  "journal.bytes": ({ journal }) => journal.bytes,
  "journal.kept_files": ({ journal }) => journal.kept.length,
  "last_flush.duration_ms": ({ lastFlush }) => lastFlush?.durationMs ?? 0,
  "last_error.timestamp_ms": ({ lastError }) => (lastError ? Date.parse(lastError.at) : 0),
}

const COUNTERS: Record<string, Reading> = {
  "events.written": ({ counts }) => counts.written,
  "events.duplicates": ({ counts }) => counts.duplicates,
  "events.conflicts": ({ counts }) => counts.conflicts,
  "events.set_aside": ({ counts }) => counts.setAside,
  "events.refused": ({ counts }) => counts.refused,
  "events.replayed": ({ journal }) => journal.replayed,
}

/** Observed when a collector asks, so they cost nothing on the hot path, and nothing at all without one. */
export function registerMetrics(status: () => ProcessStatus): void {
  const meter = metrics.getMeter("medusa-usage")
  for (const [name, read] of Object.entries(GAUGES)) {
    meter
      .createObservableGauge(`medusa_usage.${name}`)
      .addCallback((result) => result.observe(read(status())))
  }
  for (const [name, read] of Object.entries(COUNTERS)) {
    meter
      .createObservableCounter(`medusa_usage.${name}`)
      .addCallback((result) => result.observe(read(status())))
  }
}
