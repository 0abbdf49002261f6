import { expect, it } from "vitest"
import { runStorm } from "../faults/storm"

const LIMIT_MS = 600_000

it("loses nothing and counts nothing twice through every kind of kill", { timeout: LIMIT_MS }, async () => {
  const report = await runStorm({ seed: 1, kills: 5, events: 20_000 })
  expect(report).toMatchObject({ lost: 0, countedTwice: 0, strangers: 0, wronglySetAside: 0, totalOffBy: 0 })
  expect(report.unexpected).toEqual([])
  expect(report.acknowledged).toBeGreaterThanOrEqual(20_000)
})

it("loses events once the journal is taken out", { timeout: LIMIT_MS }, async () => {
  const { lost } = await runStorm({ seed: 1, kills: 2, events: 10_000, withoutJournal: true })
  expect(lost).toBeGreaterThan(0)
})
