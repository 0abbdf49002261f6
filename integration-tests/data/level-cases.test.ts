import fs from "node:fs"
import { describe, expect, it } from "vitest"
import { verifyEvidence } from "../../src/core/evidence/verify"
import { iso, MINUTE_MS } from "../../src/core/time"
import { evidenceLines, use } from "../module/billing-support"
import { useLedger } from "../module/harness"
import { dataPath, hasData } from "../support/data"

const AUGUST = { from: "2023-08-01T00:00:00Z", to: "2023-09-01T00:00:00Z" }

describe.skipIf(!hasData)("the worked levels of other systems, through the module", () => {
  const ledger = useLedger({
    meters: { disk: { aggregation: "time_weighted" } },
    billing: { currency: "usd", rates: [{ meter: "disk", unitAmount: 100, perTime: "hour" }] },
  })
  const caseOf = (words: string) =>
    JSON.parse(fs.readFileSync(dataPath("billing-cases.json"), "utf8")).cases.find((one: { given: string }) =>
      one.given.includes(words),
    )

  async function august(subject: string, levelsByMinute: number[][]) {
    const { usage } = ledger
    for (const [minute, level] of levelsByMinute)
      await use(usage, subject, level, iso(Date.parse(AUGUST.from) + minute * MINUTE_MS), { meter: "disk" })
    const { result } = await usage.closePeriod({ subject, startsAt: AUGUST.from, endsAt: AUGUST.to })
    expect((await verifyEvidence(await evidenceLines(usage, result.periodId))).problems).toEqual([])
    return { ...(await usage.aggregate({ meter: "disk", subject, ...AUGUST })), amount: result.total }
  }

  it("integrates levels that change by the minute", async () => {
    const { given, expect: expected } = caseOf("Levels by minute")
    const levels = given.match(/\d+:\d+/g).map((pair: string) => pair.split(":").map(Number))
    const { integral, amount } = await august("changing", levels)
    expect({ integral, "at 100 a unit-hour": amount }).toEqual(expected)
  })

  it("carries a level into a period with no events", async () => {
    const { total } = await august("steady", [[-5_000, 1_000]])
    expect({ total }).toEqual(caseOf("set to 1000 before").expect)
  })
})
