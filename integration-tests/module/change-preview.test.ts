import { expect, it } from "vitest"
import { perCall } from "./billing-support"
import { useLedger } from "./harness"
import { lifeOf, on } from "./plan-life-support"

const plans = {
  small: perCall(1, 4_900),
  large: perCall(1, 19_900),
  early: { ...perCall(1, 6_000), baseTiming: "advance" },
  year: { ...perCall(1, 36_500), baseTiming: "advance", interval: "year", usageInterval: "month" },
  tried: { ...perCall(1, 3_000), trial: { days: 14 } },
} as const
const ledger = useLedger({ plans, billing: { closeDelayMs: 0 } })

const stored = () =>
  Promise.all(
    ["subject", "period", "subscription", "result", "outbox"].map((table) =>
      ledger.sql(`select * from usage_${table} order by 1`),
    ),
  )

const day = (instant: string) => instant.slice(5, 10)

it.each([
  ["small", { plan: "large", effective: "now" }, "04-16", ["close 2457"], "9950 for 04-16 05-01 on 05-01"],
  ["large", { plan: "small", effective: "now" }, "04-16", ["close 19907"], "2450 for 04-16 05-01 on 05-01"],
  ["small", { plan: "large" }, "05-01", [], "19900 for 05-01 06-01 on 06-01"],
  [
    "small",
    { plan: "early", effective: "now" },
    "04-16",
    ["close 2457", "advance 3000"],
    "6000 for 05-01 06-01 on 05-01",
  ],
  ["early", { effective: "now", prorate: true }, "04-16", ["close -2993"], null],
  ["small", {}, "05-01", [], null],
  ["year", { plan: "early", interval: "month" }, "04-01", [], "6000 for 04-01 05-01 on 04-01"],
  [null, { plan: "tried" }, "04-16", [], "3000 for 04-30 05-30 on 05-30"],
  [null, { plan: "small", anchor: on("03-01") }, "03-01", ["close 4900"], "4900 for 04-01 05-01 on 05-01"],
] as const)(
  "from %s, previews %j without a trace, and as it then happens",
  async (plan, change, starts, bills, base) => {
    const life = lifeOf(ledger, JSON.stringify([plan, change]))
    if (plan) {
      await life.subscribe("04-01", plan)
      await life.use("04-02", 7)
    }
    const usage = await life.at("04-16")
    const input = { subject: life.subject, ...change }
    const before = await stored()
    const { effectiveAt, billedAtOnce, nextBase } = await usage.previewChange(input)
    expect(await stored()).toEqual(before)
    expect([
      day(effectiveAt),
      billedAtOnce.map(({ kind, total }) => `${kind} ${total}`),
      nextBase &&
        `${nextBase.amount} for ${day(nextBase.from)} ${day(nextBase.to)} on ${day(nextBase.billedAt)}`,
    ]).toEqual([starts, bills, base])

    await ("plan" in input ? usage.subscribe(input) : usage.cancelSubscription(input))
    await usage.runBilling()
    const { results } = await usage.listResults({ subject: life.subject })
    const totals = results.filter(({ closedAt }) => closedAt === on("04-16")).map(({ total }) => total)
    expect(totals.sort()).toEqual(billedAtOnce.map(({ total }) => total).sort())
  },
)

it("refuses what the call itself would refuse", async () => {
  await expect(ledger.usage.previewChange({ subject: "a", plan: "gone" })).rejects.toThrow('plan: "gone"')
  await expect(ledger.usage.previewChange({ subject: "a", interval: "day" })).rejects.toThrow(
    "interval: is not a known",
  )
})
