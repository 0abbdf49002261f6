import fs from "node:fs"
import { describe, expect, it } from "vitest"
import { totalOf } from "../../src/core/rating/charges"
import { prorated } from "../../src/core/rating/inputs"
import { FrozenTerms } from "../../src/core/rating/terms"
import { chargesOfVersion2 } from "../../src/core/rating/version-2"
import { DAY_MS } from "../../src/core/time"
import { useLedger } from "../module/harness"
import { lifeOf, on } from "../module/plan-life-support"
import { dataPath, hasData } from "../support/data"

const expected = (given: string) =>
  JSON.parse(fs.readFileSync(dataPath("billing-cases.json"), "utf8")).cases.find((one: { given: string }) =>
    one.given.includes(given),
  ).expect

const days = (count: number, of: number) => ({ ms: count * DAY_MS, cycleMs: of * DAY_MS })

function charges(terms: object, inputs: object, total = 0n) {
  const parsed = FrozenTerms.parse({ currency: "usd", ...terms })
  const meters = { disk: { aggregation: "time_weighted" } } as never
  return chargesOfVersion2({ ...parsed, meters }, { share: days(31, 31), ...inputs }, [total])
}

function returned(baseAmount: number, unused: number, of: number) {
  const advance = { ...days(of, of), endsAt: "", unusedMs: unused * DAY_MS }
  return totalOf(charges({ baseAmount }, { share: days(of - unused, of), advance }).before)
}

describe.skipIf(!hasData)("the worked bills of other systems, in the pure rating", () => {
  it("prorates", () => {
    expect({ returned: returned(1000, 15, 30), charged: prorated(2000, days(15, 30)) }).toEqual(
      expected("half the cycle"),
    )
    expect({ net: returned(30000, 45, 90) + prorated(15000, days(45, 90)) }).toEqual(expected("45 of 90"))
    expect({ base: totalOf(charges({ baseAmount: 5000 }, { share: days(22, 31) }).before) }).toEqual(
      expected("10 August"),
    )
    const rates = [{ meter: "api", unitAmount: 1, minimumAmount: 1000 }]
    expect({ line: totalOf(charges({ rates }, { share: days(25, 28) }, 800n).rates) }).toEqual(
      expected("25 whole days"),
    )
  })

  it("prices a level over time", () => {
    const { integral, "at 100 a unit-hour": amount } = expected("Levels by minute")
    const rates = [{ meter: "disk", unitAmount: 100, perTime: "hour" }]
    expect(totalOf(charges({ rates }, {}, BigInt(integral)).rates)).toBe(amount)
  })

  it("discounts before it tops up", () => {
    const terms = { discountPercent: 10, minimumAmount: 5000, rates: [{ meter: "api", unitAmount: 10 }] }
    const { rates, after } = charges(terms, {}, 200n)
    const byType = Object.fromEntries(after.map(({ type, amount }) => [type, amount]))
    expect({ usage: totalOf(rates), ...byType, total: totalOf([...rates, ...after]) }).toEqual(
      expected("discountPercent"),
    )
  })
})

describe.skipIf(!hasData)("the same bills, through the module", () => {
  const early = (baseAmount: number) => ({ currency: "usd", baseAmount, baseTiming: "advance" }) as const
  const ledger = useLedger({
    billing: { closeDelayMs: 0 },
    plans: {
      1000: early(1_000),
      2000: early(2_000),
      30000: early(30_000),
      15000: early(15_000),
      5000: { currency: "usd", baseAmount: 5_000 },
      minimum: { currency: "usd", rates: [{ meter: "api", unitAmount: 1, minimumAmount: 1_000 }] },
      discount: {
        currency: "usd",
        discountPercent: 10,
        minimumAmount: 5_000,
        rates: [{ meter: "api", unitAmount: 10 }],
      },
    },
  })

  async function resultsOn(day: string, life: ReturnType<typeof lifeOf>) {
    await life.bills(day)
    await life.cancel(day, { effective: "period_end" })
    return (await ledger.usage.listResults({ subject: life.subject })).results
  }

  async function changeAtHalf(from: string, to: string, more = {}) {
    const life = lifeOf(ledger, from)
    await life.subscribe("04-01", from)
    await life.switchTo("04-16", to, more)
    const [, charged, returned] = (await resultsOn("04-16", life)).map(({ total }) => total)
    return { returned, charged }
  }

  it("changes a base that was paid in advance", async () => {
    expect(await changeAtHalf("1000", "2000")).toEqual(expected("half the cycle"))
    // No interval lasts 90 days, so this is the same share of a month.
    const { returned, charged } = await changeAtHalf("30000", "15000", { prorate: true })
    expect({ net: returned + charged }).toEqual(expected("45 of 90"))
  })

  it("starts before the billing day", async () => {
    const life = lifeOf(ledger, "august")
    await life.subscribe("08-10", "5000", { startsAt: on("08-10"), anchor: on("09-01") })
    expect({ base: (await resultsOn("09-01", life))[0].total }).toEqual(expected("10 August"))
  })

  it("prorates a rate's minimum", async () => {
    const life = lifeOf(ledger, "february")
    await life.subscribe("2023-02-01", "minimum")
    await life.use("2023-02-02", 800)
    await life.cancel("2023-02-26", { prorate: true })
    expect({ line: (await resultsOn("2023-02-26", life))[0].lines[0].amount }).toEqual(
      expected("25 whole days"),
    )
  })

  it("discounts before it tops up", async () => {
    const life = lifeOf(ledger, "discount")
    await life.subscribe("04-01", "discount")
    await life.use("04-02", 200)
    const [{ lines, total }] = await resultsOn("05-01", life)
    expect({ ...Object.fromEntries(lines.map(({ type, amount }) => [type, amount])), total }).toEqual(
      expected("discountPercent"),
    )
  })
})
