import { beforeAll, expect, it } from "vitest"
import type { UsageModuleService } from "../../src/modules/usage"
import { useLedger } from "./harness"
import { lifeOf, on } from "./plan-life-support"

const rates = [
  { meter: "seats", unitAmount: 1000 },
  { meter: "users", unitAmount: 100 },
]
const plans = { team: { currency: "usd", rates } }
const ledger = useLedger({
  plans,
  meters: { seats: { aggregation: "max" }, users: { aggregation: "unique", property: "user" } },
})

/** The next deployment, in which both meters are sums. */
let asSums: UsageModuleService
beforeAll(async () => void (asSums = (await ledger.start({ plans })).usage))

it("takes an event back whole or not at all, while its period still has the meter as a peak", async () => {
  const life = lifeOf(ledger, "peak")
  await life.subscribe("04-01", "team")
  await life.at("04-10")
  const event = { subject: "peak", meter: "seats", quantity: 5, occurredAt: on("04-05") }
  const [key] = (await asSums.record(event, { wait: true })).keys

  await expect(asSums.correct({ key, quantity: 1 })).rejects.toThrow("is not a sum")
  for (const quantity of [-1, 0, 1]) {
    const byHand = { ...event, quantity, properties: { correction_of: key } }
    await expect(asSums.record(byHand)).rejects.toThrow("is not a sum")
  }
  await expect(asSums.record({ ...event, quantity: -1 })).rejects.toThrow("is not a sum")
  expect(await life.bills("05-02")).toEqual(["04-01 05-01: usage 5000"])
  expect((await asSums.correct({ key })).quantity).toBe(-5)
})

it("lists the events that lack the property whose values the period counts", async () => {
  const life = lifeOf(ledger, "active")
  await life.subscribe("06-01", "team")
  await life.at("06-10")
  const event = { subject: "active", meter: "users", quantity: 1 }
  const named = { ...event, properties: { user: "u1" } }
  await asSums.record([named, named, event, event, event], { wait: true })

  expect(await life.bills("07-02")).toEqual(["06-01 07-01: usage 100"])
  const { problems } = await ledger.usage.listProblems({ kind: "unpriced" })
  expect(problems).toMatchObject([
    { subject: "active", event: { eventCount: 3 }, reason: expect.stringContaining('lack "user"') },
  ])
})
