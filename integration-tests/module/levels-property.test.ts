import * as fc from "fast-check"
import { expect, it } from "vitest"
import { HOUR_MS, iso } from "../../src/core/time"
import { periodsOf } from "./billing-support"
import { useLedger } from "./harness"
import { lifeOf, on } from "./plan-life-support"

const meters = {
  peak: { aggregation: "max", carry: true },
  last: { aggregation: "latest", carry: true },
  held: { aggregation: "time_weighted" },
} as const
const rates = [
  { meter: "peak", unitAmount: 1 },
  { meter: "last", unitAmount: 1 },
  { meter: "held", unitAmount: 1, perTime: "hour" as const },
]
const ledger = useLedger({ meters, plans: { all: { currency: "usd", rates } }, billing: { closeDelayMs: 0 } })

// Hours count from 1 March. The periods are April and May.
const MARCH = Date.parse(on("03-01"))
const EDGES = [31 * 24, 61 * 24, 92 * 24]

const change = fc.record({
  hour: fc.oneof(fc.nat(EDGES[2] - 1), fc.constantFrom(EDGES[0] - 1, EDGES[0], EDGES[1])),
  level: fc.nat(50),
  arrives: fc.nat(2),
  voided: fc.constantFrom(null, null, 1, 2),
})

it("bills the levels that were held hour by hour, however late events and corrections come", async () => {
  let subjects = 0
  const property = fc.asyncProperty(
    fc.uniqueArray(change, { selector: ({ hour }) => hour, minLength: 2, maxLength: 7 }),
    async (changes) => {
      await ledger.sql("delete from usage_subscription")
      const life = lifeOf(ledger, `cus_${++subjects}`)
      await life.subscribe("04-01", "all")
      const keys = new Map<object, string[]>()
      for (const [round, day] of ["06-01", "06-03", "06-05"].entries()) {
        for (const one of changes) {
          const { hour, level, arrives, voided } = one
          const at = iso(MARCH + hour * HOUR_MS)
          if (arrives === round)
            keys.set(one, await Array.fromAsync(rates, ({ meter }) => life.use(at, level, { meter })))
          if (voided !== null && Math.max(voided, arrives) === round)
            for (const key of keys.get(one)!) await ledger.usage.correct({ key })
        }
        await life.bills(day)
      }

      const byHour = Array(EDGES[2]).fill(0)
      for (const { hour, level, voided } of changes.toSorted((a, b) => a.hour - b.hour))
        if (voided === null) byHour.fill(level, hour)
      for (const [month, { id }] of (await periodsOf(ledger.usage, life.subject)).slice(0, 2).entries()) {
        const held = byHour.slice(EDGES[month], EDGES[month + 1])
        const lines = (await ledger.usage.getPeriod(id)).results.flatMap((result) => result.lines)
        const billed = rates.map(({ meter }) =>
          lines.reduce((sum, line) => sum + ("meter" in line && line.meter === meter ? line.amount : 0), 0),
        )
        expect(billed).toEqual([Math.max(...held), held.at(-1), held.reduce((sum, level) => sum + level)])
      }
    },
  )
  await fc.assert(property, { seed: 20_260_401, numRuns: 8 })
})
