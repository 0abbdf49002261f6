import { expect, it } from "vitest"
import { raise } from "../../../core/quotas/quota"
import { parseOptions } from "../options"
import { PlanCatalogue } from "../plans/catalogue"
import { LastSeen } from "./last-seen"

const NOW = Date.parse("2026-03-10T10:30:00Z")
const pair = { subject: "cus_1", meter: "calls" }
const plans = new PlanCatalogue(
  parseOptions({ billing: { quotas: [{ meter: "calls", limit: 10, per: "hour" }] } }),
)

function accountAt(used: number) {
  const account = new LastSeen(plans).account(pair, NOW)
  raise(account, used)
  return account
}

it("keeps a decision's count over an earlier read that is answered later", () => {
  const lastSeen = new LastSeen(plans)
  lastSeen.remember(accountAt(10))
  lastSeen.rememberUnlessOlder(accountAt(4))
  expect(lastSeen.account(pair, NOW).counters[0].used).toBe(10)
  lastSeen.rememberUnlessOlder(accountAt(12))
  expect(lastSeen.account(pair, NOW).counters[0].used).toBe(12)
})

it("starts a new window at zero", () => {
  const lastSeen = new LastSeen(plans)
  lastSeen.remember(accountAt(10))
  const eleven = Date.parse("2026-03-10T11:00:00Z")
  expect(lastSeen.account(pair, eleven).counters).toMatchObject([{ from: eleven, used: 0 }])
})

it("holds a subject never seen to any plan's onFailure", () => {
  const quotas = [{ meter: "calls", limit: 1, onFailure: "deny" }]
  const lastSeen = new LastSeen(
    new PlanCatalogue(parseOptions({ plans: { pro: { currency: "usd", quotas } } })),
  )
  expect(lastSeen.denies(pair)).toBe(true)
  lastSeen.remember(accountAt(0))
  expect(lastSeen.denies(pair)).toBe(false)
})
