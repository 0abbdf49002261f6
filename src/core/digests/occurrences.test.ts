import { expect, it } from "vitest"
import { Occurrences } from "./occurrences"

it("counts as a Map does, through growth and past a slot's own counter", () => {
  const occurrences = new Occurrences()
  const counts = new Map()
  let wrong = 0
  for (let index = 0; index < 200_000; index++) {
    const text = String(index % 100 === 0 ? -1 : (index * 7919) % 90_001)
    const before = counts.get(text) ?? 0
    counts.set(text, before + 1)
    if (occurrences.add(text) !== before) wrong++
  }
  expect(wrong).toBe(0)
  expect(occurrences.add("-1")).toBe(2000)
})
