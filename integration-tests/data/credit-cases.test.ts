import fs from "node:fs"
import { describe, expect, it } from "vitest"
import { perCall } from "../module/billing-support"
import { customerOf } from "../module/credit-support"
import { useLedger } from "../module/harness"
import { dataPath, hasData } from "../support/data"

const expected = (given: string) =>
  JSON.parse(fs.readFileSync(dataPath("billing-cases.json"), "utf8")).cases.find((one: { given: string }) =>
    one.given.includes(given),
  ).expect

describe.skipIf(!hasData)("the worked credits of other systems", () => {
  const plain = perCall(1)
  const plans = {
    plain,
    prepaid: { ...plain, prepaid: true },
    rolling: { ...plain, included: { amount: 1_000, periods: 2 } },
  }
  const ledger = useLedger({ plans, billing: { closeDelayMs: 0 } })

  async function subscribed(subject: string, plan: keyof typeof plans) {
    const customer = customerOf(ledger, subject)
    await customer.subscribe("04-01", plan)
    return customer
  }

  it("draws the credit that expires first", async () => {
    const customer = await subscribed("two", "plain")
    await customer.grant("04-01", 100, { until: "05-01" })
    await customer.grant("04-01", 100, { until: "2126-04-01" })
    await customer.use("04-02", 120)
    expect({ remaining: await customer.remaining("04-03") }).toEqual(expected("Two credits of 100"))
  })

  it("ends a credit in mid-period", async () => {
    const customer = await subscribed("ending", "plain")
    await customer.grant("04-01", 100, { until: "2026-04-01T01:00:00Z" })
    for (const minute of ["00:59", "01:01"]) await customer.use(`2026-04-01T${minute}:00Z`, 50)
    await customer.bills("05-01")
    const [{ drawn, expired }] = (await customer.balance("05-01")).credits
    const [{ total: billed }] = (await ledger.usage.listResults({ subject: "ending" })).results
    expect({ drawn, expired, billed }).toEqual(expected("ends at 01:00"))
  })

  it("covers an overdraft", async () => {
    const customer = await subscribed("overdrawn", "prepaid")
    await customer.use("04-01", 25)
    await customer.grant("04-02", 100)
    await customer.use("04-03", 25)
    expect({ available: (await customer.balance("04-04")).available }).toEqual(expected("Prepaid."))
  })

  it("rolls over", async () => {
    const customer = await subscribed("rolling", "rolling")
    await customer.use("04-02", 600)
    const { available } = await customer.balance("05-01")
    await customer.use("05-02", 300)
    expect({ "at the second's start": available, remaining: await customer.remaining("05-03") }).toEqual(
      expected("periods: 2"),
    )
  })
})
