import * as fc from "fast-check"
import { describe, expect, it } from "vitest"
import { BILLING_INTERVALS, boundaryAfter, bucketEdges, calendarWindow, cycleBoundary } from "./calendar"
import type { CalendarUnit, Cycle } from "./calendar"
import { DAY_MS, HOUR_MS, iso } from "./time"

const at = Date.parse
const short = (instant: number) => `${iso(instant).slice(0, 16)}Z`

/** Zones, each with a change of its clocks. */
const CHANGES = [
  ["Australia/Lord_Howe", "2025-04-05T15:00Z"],
  ["Australia/Lord_Howe", "2025-10-04T15:30Z"],
  ["Asia/Kathmandu", "1985-12-31T18:30Z"],
  ["Pacific/Apia", "2011-12-30T10:00Z"],
  ["Pacific/Chatham", "2025-04-05T14:00Z"],
  ["Pacific/Chatham", "2025-09-27T14:00Z"],
  ["America/Sao_Paulo", "2017-10-15T03:00Z"],
  ["America/Sao_Paulo", "2018-02-18T02:00Z"],
  ["America/Havana", "2020-11-01T05:00Z"],
  ["America/Asuncion", "2023-10-01T04:00Z"],
  ["America/New_York", "2025-11-02T06:00Z"],
  ["Antarctica/Troll", "2025-10-26T01:00Z"],
  ["PST", "2025-03-09T10:00Z"],
  ["SystemV/EST5EDT", "2025-04-27T07:00Z"],
  ["SystemV/EST5EDT", "2025-10-26T06:00Z"],
]

/** The reference: what Intl says the zone's clocks show, as "2025-03-09 01:30:00". */
function clockOf(timeZone: string) {
  const format = new Intl.DateTimeFormat("sv-SE", { timeZone, dateStyle: "short", timeStyle: "medium" })
  return (instant: number) => format.format(instant)
}

describe("billing cycles", () => {
  it.each([
    ["clamps", "2026-01-31T10:00Z", "month", "UTC", 1, "2026-02-28T10:00Z"],
    ["does not stay clamped", "2026-01-31T10:00Z", "month", "UTC", 2, "2026-03-31T10:00Z"],
    ["finds the next leap day", "2024-02-29T00:00Z", "year", "UTC", 4, "2028-02-29T00:00Z"],
    ["counts local months", "2026-01-31T15:00Z", "month", "Asia/Tokyo", 1, "2026-02-28T15:00Z"],
    ["moves a skipped time on", "2025-02-09T07:30Z", "month", "America/New_York", 1, "2025-03-09T07:30Z"],
    [
      "takes the first of two midnights",
      "2020-01-01T05:00Z",
      "month",
      "America/Havana",
      10,
      "2020-11-01T04:00Z",
    ],
    [
      "keeps an anchor in a repeated hour",
      "2025-11-02T06:30Z",
      "day",
      "America/New_York",
      0,
      "2025-11-02T06:30Z",
    ],
    ["crosses the date line", "2011-06-01T11:00Z", "month", "Pacific/Apia", 10, "2012-03-31T10:00Z"],
  ])("%s", (_, anchor, interval, timeZone, index, expected) => {
    expect(short(cycleBoundary({ anchor: at(anchor), interval, timeZone } as Cycle, index))).toBe(expected)
  })

  it("gives Apia no period for the day that it skipped", () => {
    const cycle: Cycle = { anchor: at("2011-12-28T10:00Z"), interval: "day", timeZone: "Pacific/Apia" }
    const next = boundaryAfter(cycle, at("2011-12-29T10:00Z"))
    expect([next, boundaryAfter(cycle, next)].map(short)).toEqual(["2011-12-30T10:00Z", "2011-12-31T10:00Z"])
  })

  it("refuses a zone that this runtime does not know", () => {
    expect(() => boundaryAfter({ anchor: 0, interval: "day", timeZone: "Mars/Olympus" }, 1)).toThrow(
      "Mars/Olympus",
    )
  })

  it.each(CHANGES)("tile time in %s around %s, at the anchor's time of day", async (timeZone, change) => {
    const clock = clockOf(timeZone)
    const quarterHours = (days: number) =>
      fc.integer({ min: -96 * days, max: 96 * days }).map((n) => at(change) + n * 900_000)
    const cycles = fc.record({ anchor: quarterHours(800), interval: fc.constantFrom(...BILLING_INTERVALS) })
    await fc.assert(
      fc.property(cycles, quarterHours(2), (drawn, instant) => {
        const cycle = { ...drawn, timeZone }
        const end = boundaryAfter(cycle, instant)
        expect(end).toBeGreaterThan(instant)
        expect(boundaryAfter(cycle, end - 1)).toBe(end)

        const days = (boundaryAfter(cycle, end) - end) / DAY_MS
        const [least, most] = { day: [1, 1], week: [6, 7], month: [28, 31], year: [364, 366] }[cycle.interval]
        expect(days).toBeGreaterThan(least - 0.1)
        expect(days).toBeLessThan(most + 0.1)

        const timeOfDay = (when: number) => clock(when).slice(11)
        if (timeOfDay(end) === timeOfDay(cycle.anchor)) return
        const nearby = Array.from({ length: 17 }, (_, step) => timeOfDay(end + (step - 8) * 900_000))
        expect(nearby).not.toContain(timeOfDay(cycle.anchor))
      }),
      { seed: 4, numRuns: 100 },
    )
  })
})

describe("buckets", () => {
  it.each(CHANGES)("start where the calendar of %s turns, around %s", (timeZone, change) => {
    const clock = clockOf(timeZone)
    const dayOf = (instant: number) => at(`${clock(instant).slice(0, 10)}T00:00Z`) / DAY_MS
    const labels = {
      day: dayOf,
      week: (instant: number) => Math.floor((dayOf(instant) + 3) / 7),
      month: (instant: number) => clock(instant).slice(0, 7),
    }
    const to = at(change) + 4 * DAY_MS
    const grid = Array.from({ length: 8 * 96 }, (_, step) => to - 8 * DAY_MS + step * 900_000)
    for (const [unit, label] of Object.entries(labels)) {
      const turns = grid.filter((instant) => label(instant) !== label(instant - 1))
      for (const from of [grid[0], ...[-HOUR_MS, -1, 0, 1, HOUR_MS].map((shift) => at(change) + shift)]) {
        const expected = [from, ...turns.filter((turn) => turn > from), to]
        expect(bucketEdges({ from, to }, unit as CalendarUnit, timeZone).map(iso)).toEqual(expected.map(iso))
      }
    }

    const onTheHour = (instant: number) => clock(instant).endsWith(":00:00")
    const hours = bucketEdges({ from: grid[0], to }, "hour", timeZone).slice(1, -1)
    expect(hours.filter(onTheHour)).toEqual(grid.slice(1).filter(onTheHour))
    expect([[], [at(change)]]).toContainEqual(hours.filter((edge) => !onTheHour(edge)))
  })

  it("move forward where the clocks go back across midnight", () => {
    const window = { from: at("2006-10-29T03:00Z"), to: at("2006-10-29T12:00Z") }
    expect(bucketEdges(window, "day", "America/St_Johns").map(short)[1]).toBe("2006-10-29T03:30Z")
  })

  it("are limited in number", () => {
    expect(bucketEdges({ from: 0, to: 10_000 * HOUR_MS }, "hour", "UTC")).toHaveLength(10_001)
    expect(() => bucketEdges({ from: 0, to: 10_000 * HOUR_MS + 1 }, "hour", "UTC")).toThrow(
      "Use a longer one",
    )
  })

  it("start a week on Monday", () => {
    const week = calendarWindow(at("2026-03-01T23:59Z"), "week")
    expect([week.from, week.to].map(short)).toEqual(["2026-02-23T00:00Z", "2026-03-02T00:00Z"])
  })
})
