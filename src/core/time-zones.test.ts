import { expect, it } from "vitest"
import { clockAt, instantOf, isTimeZone } from "./time-zones"

const NOON = Date.parse("2026-07-01T12:00Z")

it.each([
  ["Europe/Warsaw", "14:00:00"],
  ["europe/warsaw", "14:00:00"],
  ["gmt", "12:00:00"],
  ["+0530", "17:30:00"],
  ["IST", "17:30:00"],
  ["US/Pacific-New", "05:00:00"],
  ["SystemV/AST4", "08:00:00"],
  ["SystemV/AST4ADT", "09:00:00"],
])("reads the clocks of %s, which a subscription may hold", (zone, time) => {
  expect(isTimeZone(zone)).toBe(true)
  expect(clockAt(NOON, zone).toPlainTime().toString()).toBe(time)
  expect(instantOf(clockAt(NOON, zone), zone)).toBe(NOON)
})

it.each(["", "Z", "local", "UTC+3", "Mars/Olympus", "2026-01-01T00:00Z"])("knows no zone %j", (name) => {
  expect(isTimeZone(name)).toBe(false)
})
