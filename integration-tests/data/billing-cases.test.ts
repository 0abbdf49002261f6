import fs from "node:fs"
import { describe, expect, it } from "vitest"
import { totalOf } from "../../src/core/rating/charges"
import { prorated } from "../../src/core/rating/inputs"
import { FrozenTerms } from "../../src/core/rating/terms"
import { chargesOfVersion2 } from "../../src/core/rating/version-2"
import { DAY_MS } from "../../src/core/time"
import { dataPath, hasData } from "../support/data"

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
  const expected = (given: string) =>
    JSON.parse(fs.readFileSync(dataPath("billing-cases.json"), "utf8")).cases.find((one: { given: string }) =>
      one.given.includes(given),
    ).expect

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
