import * as fc from "fast-check"
import { expect, it } from "vitest"
import { instantReader, instantText } from "./instants"

const read = (text, flags = {}) =>
  new Date(instantReader({ timeZone: "Europe/Warsaw", ...flags })(text)).toISOString()

it.each([
  ["2026-03-04T17:05:00Z"],
  ["2026-03-04 18:05:00.0009999"],
  ["2026-03-04 19:05:00+02"],
  ["2026-03-04 22:35 +0530"],
  ["2026-03-04 17:05:00 UTC"],
  ["20260304T170500Z"],
  ["2026/3/4 18:05"],
  ["4 March 2026, 18:05"],
  ["04-Mar-26 18:05"],
  ["Mar 4th, 2026 at 6:05 PM"],
  ["Wed, 04 Mar 2026 17:05:00 GMT"],
  ["Wed Mar 04 2026 18:05:00 GMT+0100 (CET)"],
  ["04/Mar/2026:17:05:00 +0000"],
  ["[04/Mar/2026:10:05:00 -0700]"],
  ["04.03.2026 18:05", "dmy"],
  ["3/4/26 6:05:00\u202fpm", "mdy"],
  ["1772643900", "unix"],
  ["1772643900000", "unix-ms"],
  ["46085.7534722222", "excel"],
])("reads %s", (text, dateFormat = undefined) => {
  expect(read(text, { dateFormat })).toBe("2026-03-04T17:05:00.000Z")
})

it("reads a date alone as its midnight, and 12 AM too", () => {
  for (const text of ["2026-07-25", "25/07/2026", "7/25/2026 12:00 AM"])
    expect(read(text)).toBe("2026-07-24T22:00:00.000Z")
})

it.each([
  ["03/04/2026", {}, "--date-format dmy or --date-format mdy"],
  ["13/04/2026", { dateFormat: "mdy" }, "does not exist with --date-format mdy"],
  ["1772643900", {}, "--date-format unix"],
  ["2026-03-04 18:05:00", { timeZone: undefined }, "--time-zone"],
  ["2026-02-30T00:00:00Z", {}, "does not exist"],
  ["2026-03-04 24:00:00", {}, "does not exist"],
  ["2026-03-29 02:30:00", {}, "never happened"],
  ["2026-10-25 02:30:00", {}, "happened twice"],
  ["2026-03-04 18:05 CST", {}, "is not a date and time"],
  ["2011-12-30 12:00", { timeZone: "Pacific/Apia" }, "never happened"],
  ["2026-03-04 18:05+24:00", {}, "offset that does not exist"],
  ["1772643900", { dateFormat: "excel" }, "too large"],
  ["2026-03-04", { timeZone: "local" }, "IANA"],
  ["2026-03-04", { timeZone: "UTC+30" }, "IANA"],
])("refuses %s with %j", (text, flags, why) => {
  expect(() => read(text, flags)).toThrow(why)
})

it.each([
  ["UTC", "12:00"],
  ["gmt", "12:00"],
  ["UTC+2", "10:00"],
  ["utc-2:30", "14:30"],
  ["UTC+02:00", "10:00"],
  ["+05:30", "06:30"],
  ["Etc/GMT+2", "14:00"],
  ["europe/warsaw", "11:00"],
])("takes --time-zone %s", (timeZone, time) => {
  expect(read("2026-03-04 12:00", { timeZone })).toBe(`2026-03-04T${time}:00.000Z`)
})

it("reads back what a zone's clocks showed, around their changes too", async () => {
  const zones = fc.constantFrom(
    "Europe/Warsaw",
    "America/Santiago",
    "Australia/Lord_Howe",
    "Pacific/Kiritimati",
  )
  const changes = fc.constantFrom(
    ...["03-29", "04-05", "09-06", "10-04", "10-25"].map((day) => Date.parse(`2026-${day}`)),
  )
  await fc.assert(
    fc.property(zones, changes, fc.integer({ min: -2e8, max: 2e8 }), (timeZone, change, distance) => {
      const instant = change + distance
      const shown = (at) =>
        Temporal.Instant.fromEpochMilliseconds(at).toZonedDateTimeISO(timeZone).toPlainDateTime().toString()
      const reading = () => instantReader({ timeZone })(shown(instant))
      const twice = [-60, -30, 30, 60].some((minutes) => shown(instant + minutes * 60_000) === shown(instant))
      if (twice) expect(reading).toThrow("happened twice")
      else expect(reading()).toBe(instant)
    }),
    { seed: 8, numRuns: 2000 },
  )
})

it("writes any instant of an event as Date does", async () => {
  await fc.assert(
    fc.property(fc.integer({ min: 0, max: Date.UTC(10_000, 0, 1) - 1 }), (instant) => {
      expect(instantText(instant)).toBe(new Date(instant).toISOString())
    }),
    { seed: 8, numRuns: 1000 },
  )
})
