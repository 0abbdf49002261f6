import { expect, it } from "vitest"
import { statementOf } from "../../src/cli/statement"
import { verifyEvidence } from "../../src/core/evidence/verify"
import { evidenceLines, JANUARY, use } from "./billing-support"
import { useLedger } from "./harness"

const ledger = useLedger({
  meters: { storage: { unit: "GB", decimals: 3 } },
  billing: { currency: "usd", rates: [{ meter: "storage", unitAmount: 200, perUnits: 1000 }] },
})

it("bills whole numbers, and shows the meter's decimals on the offline statement", async () => {
  await use(ledger.usage, "cus_1", 2250, "2026-01-15T10:00:00Z", { meter: "storage" })
  const { result } = await ledger.usage.closePeriod({ subject: "cus_1", ...JANUARY })
  expect(result).toMatchObject({
    total: 450,
    terms: { decimals: { storage: 3 } },
    lines: [{ quantity: 2250 }],
  })

  const report = await verifyEvidence(await evidenceLines(ledger.usage, result.periodId))
  expect(report.problems).toEqual([])
  expect(statementOf(report).join("\n")).toContain("2.25 × $2.00 = $4.50")
})

it("tells a storefront the meter's decimals", async () => {
  await use(ledger.usage, "cus_2", 2250, new Date().toISOString(), { meter: "storage" })
  const { meters } = await ledger.usage.getCustomerUsage("cus_2")
  expect(meters).toMatchObject([{ meter: "storage", unit: "GB", decimals: 3, days: [{ total: 2250 }] }])
})
