import fs from "node:fs"
import { expect, it } from "vitest"
import { boundaryAfter, bucketEdges, cycleBoundary } from "../../src/core/calendar"
import { DAY_MS } from "../../src/core/time"
import { dataPath, hasData } from "../support/data"

/** The edges of the local day or month that holds noon UTC of `date`. */
function bucketOf(date: string, unit: "day" | "month", timeZone: string) {
  const noon = Date.parse(`${date}T12:00:00Z`)
  const edges = bucketEdges({ from: noon - 40 * DAY_MS, to: noon + 40 * DAY_MS }, unit, timeZone)
  const next = edges.findIndex((edge) => edge > noon)
  return [edges[next - 1], edges[next]]
}

it.skipIf(!hasData)("draws the boundaries of the worked examples", () => {
  const { cases } = JSON.parse(fs.readFileSync(dataPath("calendar-cases.json"), "utf8"))
  expect(cases.length).toBeGreaterThan(0)
  for (const { id, kind, input, expected } of cases) {
    if (kind === "nth_monthly_boundary") {
      const cycle = {
        anchor: Date.parse(input.anchor),
        interval: "month" as const,
        timeZone: input.time_zone,
      }
      expect(cycleBoundary(cycle, input.months), id).toBe(Date.parse(expected))
      expect(boundaryAfter(cycle, Date.parse(expected) - 1), id).toBe(Date.parse(expected))
    } else if (kind === "local_day_window") {
      expect(bucketOf(input.date, "day", input.time_zone), id).toEqual(
        [expected.start, expected.end].map(Date.parse),
      )
    } else {
      expect(kind).toBe("local_month_start")
      expect(bucketOf(`${input.month}-15`, "month", input.time_zone)[0], id).toBe(Date.parse(expected))
    }
  }
})
