import fs from "node:fs"
import { expect, it } from "vitest"
import { price } from "../../src/core/rating/version-1"
import { rateSchema } from "../../src/core/rating/terms"
import { dataPath, hasData } from "../support/data"

it.skipIf(!hasData)("prices the worked examples of other billing systems as they do", () => {
  const { cases } = JSON.parse(fs.readFileSync(dataPath("pricing-cases.json"), "utf8"))
  expect(cases.length).toBeGreaterThan(0)
  for (const { id, rate, quantity, amount } of cases) {
    expect(price(rateSchema.parse({ meter: "api", ...rate }), quantity).amount, id).toBe(amount)
  }
})
