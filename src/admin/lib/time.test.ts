import { expect, test } from "vitest"
import { slicesOf } from "./time"

test("slices cover every bucket once, and only a single bucket may be larger than a slice", () => {
  const buckets = [60_000, 40_000, 1, 250_000, 5, 5].map((eventCount, day) => ({
    from: `${day}`,
    to: `${day + 1}`,
    eventCount,
  }))
  expect(slicesOf(buckets).map(({ from, to }) => from + to)).toEqual(["02", "23", "34", "46"])
  expect(slicesOf([])).toEqual([])
})
