import { expect, it } from "vitest"
import { startBehindProxy } from "../support/outage"
import { useLedger } from "./harness"
import { lifeOf, on } from "./plan-life-support"

const daily = { meter: "calls", limit: 10, per: "day" as const }
const plans = {
  free: { quotas: [{ meter: "calls", limit: 5 }] },
  pro: { currency: "usd", baseAmount: 4900, quotas: [daily, { meter: "calls", limit: 100 }] },
  trying: { quotas: [daily], trial: { days: 7, quotas: [{ ...daily, limit: 2 }] } },
}
const ledger = useLedger({ plans })
const consume = (subject: string, quantity: number, meter = "calls") =>
  ledger.usage.consume({ subject, meter, quantity })
const limitsOf = async (subject: string) =>
  Object.fromEntries((await ledger.usage.getSubject(subject)).quotas.map(({ per, limit }) => [per, limit]))

it("refuses a subject with no plan, but not on a meter that no plan names, and never in record", async () => {
  const life = lifeOf(ledger, "quitter")
  await life.subscribe("04-01", "free")
  await consume("quitter", 5)
  await life.cancel("04-02")
  await life.at("04-03")
  const call = { subject: "quitter", meter: "calls", quantity: 1e9 }
  for (const method of ["consume", "reserve", "checkQuota"] as const)
    expect(await ledger.usage[method](call)).toMatchObject({ allowed: false, reason: "no_plan" })
  expect((await consume("quitter", 1, "pings")).allowed).toBe(true)
  expect((await ledger.usage.record(call, { wait: true })).written).toBe(1)
})

it("does not answer no_plan without the database", async () => {
  const { usage, proxy } = await startBehindProxy(ledger.url, { plans })
  const call = { subject: "stranger", meter: "calls", quantity: 1 }
  expect((await usage.checkQuota(call)).reason).toBe("no_plan")
  await proxy.refuse()
  expect(await usage.checkQuota(call)).toMatchObject({ allowed: true, degraded: true })
})

it("changes a subject's limits at once, in one period, until they are removed", async () => {
  const life = lifeOf(ledger, "capped")
  const set = (limits: object) => ledger.usage.setLimits({ subject: "capped", ...limits })
  await life.subscribe("04-01", "pro")
  await life.at("04-10")
  expect(await set({ quotas: [{ ...daily, limit: 3 }], spendLimit: 500 })).toMatchObject({
    appliesFrom: on("04-10"),
  })
  expect(await consume("capped", 4)).toMatchObject({ allowed: false, limit: 3 })
  expect(await set({ quotas: [{ meter: "calls", limit: 50 }] })).toMatchObject({ spendLimit: 500 })
  expect(await life.bills("05-02")).toEqual(["04-01 05-01: base 4900"])
  expect(await limitsOf("capped")).toEqual({ day: 3, period: 50 })

  await set({ quotas: [{ ...daily, limit: null }] })
  expect(await limitsOf("capped")).toEqual({ day: 10, period: 50 })
  expect(await set({ quotas: null, spendLimit: null })).toMatchObject({ quotas: [], spendLimit: null })
  expect(await limitsOf("capped")).toEqual({ day: 10, period: 100 })
})

it("undoes a grant once, and takes nothing from a later window", async () => {
  const life = lifeOf(ledger, "granted")
  const grant = (idempotencyKey: string) => ({ subject: "granted", meter: "calls", idempotencyKey })
  const give = (key: string) => ledger.usage.grant({ ...grant(key), per: "day", quantity: 5 })
  await life.subscribe("04-01", "pro")
  await give("yesterday")
  await life.at("04-02")
  await give("one")
  await give("two")
  await ledger.usage.revokeGrant(grant("yesterday"))
  expect((await ledger.usage.revokeGrant(grant("one"))).alreadyRevoked).toBe(false)
  expect((await ledger.usage.revokeGrant(grant("one"))).alreadyRevoked).toBe(true)
  expect((await give("one")).duplicate).toBe(true)
  expect((await limitsOf("granted")).day).toBe(15)
  await expect(ledger.usage.revokeGrant(grant("never"))).rejects.toThrow("has no grant")
})

it("resets a daily quota at midnight in Tokyo, and not by a change of zone", async () => {
  const life = lifeOf(ledger, "tokyo")
  await life.subscribe("04-01", "pro", { timeZone: "Asia/Tokyo" })
  await life.at("2026-04-01T23:00:00Z")
  expect((await consume("tokyo", 10)).resetsAt).toBe("2026-04-02T15:00:00.000Z")
  await life.switchTo("2026-04-02T00:30:00Z", "pro", { timeZone: "UTC" })
  expect(await consume("tokyo", 1)).toMatchObject({ allowed: false, resetsAt: "2026-04-02T15:00:00.000Z" })
  await life.at("2026-04-02T15:00:00Z")
  expect(await consume("tokyo", 1)).toMatchObject({ allowed: true, resetsAt: on("04-03") })
})

it("holds a trial to its own quotas", async () => {
  const life = lifeOf(ledger, "trier")
  await life.subscribe("04-01", "trying")
  expect(await limitsOf("trier")).toEqual({ day: 2 })
  await life.at("04-09")
  expect(await limitsOf("trier")).toEqual({ day: 10 })
})
