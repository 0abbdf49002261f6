import { expect, it } from "vitest"
import { type Account, type Counter, decisionOf, dueThresholds, judge, quotaWindow } from "./quota"
import type { Quota } from "../rating/terms"

const NOW = Date.parse("2026-03-10T10:30:00Z")

function account(quotas: Partial<Quota>[], counts: Partial<Counter>, reserved = 0): Account {
  const defaults = {
    meter: "calls",
    limit: 10,
    per: "day",
    mode: "hard",
    thresholds: [80, 100],
    onFailure: "allow",
  }
  const full = quotas.map((quota) => ({ ...defaults, ...quota }) as Quota)
  const empty = { used: 0, corrected: 0, granted: 0, announced: [] }
  const counters = full.map(({ per }) => ({ per, ...quotaWindow(per, NOW, null), ...empty, ...counts }))
  return { subject: "cus_1", meter: "calls", quotas: full, counters, reserved }
}

it("has room for the limit and grants, less what is used and held, plus corrections", () => {
  const state = account([{}], { used: 12, corrected: 3, granted: 5 }, 2)
  expect([4, 5].map((quantity) => judge(state, quantity).reason)).toEqual([null, "limit_reached"])
})

it("explains a refusal by the hard quota that resets last", () => {
  const quotas: Partial<Quota>[] = [{ per: "hour" }, { limit: 11 }, { per: "month", limit: 1, mode: "soft" }]
  const state = account(quotas, { used: 10 })
  expect(decisionOf([{ account: state, quantity: 2 }], judge(state, 2))).toMatchObject({
    limit: 11,
    resetsAt: "2026-03-11T00:00:00.000Z",
  })
})

it.each([
  [{ used: 7 }, []],
  [{ used: 10 }, [80, 100]],
  [{ used: 10, corrected: 1 }, [80]],
  [{ used: 10, granted: 10 }, []],
  [{ used: 10, announced: ["80/10", "100/5"] }, [100]],
])("finds the thresholds due at %j", (counts, due) => {
  expect(dueThresholds(account([{}], counts)).map(({ threshold }) => threshold)).toEqual(due)
})
