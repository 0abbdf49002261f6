import { expect, it } from "vitest"
import { runStorm } from "../faults/storm"
import { SLOW } from "../support/slow"

const plan = { seed: 1, kills: 5, events: 20_000 }
const limit = { timeout: 600_000 }

it.runIf(SLOW)("loses nothing and counts nothing twice through every kind of kill", limit, async () => {
  const report = await runStorm(plan)
  expect(report).toMatchObject({
    lost: 0,
    countedTwice: 0,
    strangers: 0,
    wronglySetAside: 0,
    misdated: 0,
    totalOffBy: 0,
    overspent: 0,
    callsMiscounted: 0,
    balanceOffBy: 0,
  })
  expect(report.callsPaid).toBeGreaterThan(0)
  expect(report.unexpected).toEqual([])
  expect(report.acknowledged).toBeGreaterThanOrEqual(plan.events)
})

it.runIf(SLOW)("loses events in the same run once the journal is taken out", limit, async () => {
  expect((await runStorm({ ...plan, withoutJournal: true })).lost).toBeGreaterThan(0)
})
