import * as fc from "fast-check"
import { beforeAll, expect, it } from "vitest"
import { allocate } from "../../src/core/rating/allocation"
import { periodsOf } from "./billing-support"
import { useLedger } from "./harness"
import { lifeOf, on } from "./plan-life-support"

const rates = [
  { meter: "tokens", where: { model: "large" }, unitAmount: 10, includedUnits: 10 },
  { meter: "tokens", unitAmount: 1 },
  { meter: "seats", unitAmount: 500 },
]
const plans = {
  pro: { currency: "usd", baseAmount: 4900, rates },
  euro: { currency: "EUR", baseAmount: 100, rates },
}
const ledger = useLedger({ plans, meters: { seats: { aggregation: "max" } } })
const tokens = (properties: object) => ({ meter: "tokens", properties })

beforeAll(async () => {
  const [acme, euro] = [lifeOf(ledger, "acme"), lifeOf(ledger, "euro")]
  await acme.subscribe("04-01", "pro")
  await euro.subscribe("04-01", "euro")
  await acme.at("04-20")
  await acme.use("04-02", 20, tokens({ model: "large", project: "a" }))
  await acme.use("04-02", 10, tokens({ model: "large", project: "b" }))
  await acme.use("04-03", 7, tokens({ model: "small", project: "b" }))
  await acme.use("04-03", 5, { meter: "tokens" })
  await acme.use("04-04", 2, { meter: "seats", properties: { project: "a" } })
  await acme.bills("05-02")
  await euro.use("04-30", 3, { meter: "tokens" })
  await acme.bills("06-02")
})

it("adds up a month's results by currency, plan and meter, with an adjustment in the month it was made", async () => {
  const may = await ledger.usage.getRevenue({ month: "2026-05" })
  expect(may.rows.map((row) => Object.values(row).join(" "))).toEqual([
    "eur euro base   100",
    "usd pro base   4900",
    "usd pro usage seats 2 1000",
    "usd pro usage tokens 42 212",
  ])
  expect(may.totals).toEqual([
    { currency: "eur", amount: 100 },
    { currency: "usd", amount: 6112 },
  ])
  expect((await ledger.usage.getRevenue()).totals).toEqual([
    { currency: "eur", amount: 103 },
    { currency: "usd", amount: 4900 },
  ])
})

it("lists results by the date on which they were written, in either order", async () => {
  const list = async (input: object) =>
    (await ledger.usage.listResults({ subject: "euro", ...input })).results
  expect(await list({ to: on("06-02") })).toMatchObject([{ from: on("04-01"), revision: 0 }])
  expect(await list({ from: on("06-02") })).toHaveLength(2)
  const { results, nextCursor } = await ledger.usage.listResults({
    subject: "euro",
    newestFirst: true,
    limit: 2,
  })
  const newestFirst = [...results, ...(await list({ newestFirst: true, cursor: nextCursor }))]
  expect(newestFirst).toEqual((await list({})).reverse())
})

it("shares out a period's cost by project, at each event's own rate", async () => {
  const [april] = await periodsOf(ledger.usage, "acme")
  expect(await ledger.usage.getCostBy({ periodId: april.id, property: "project" })).toMatchObject({
    groups: [
      { value: "a", amount: 133 },
      { value: "b", amount: 74 },
      { value: null, amount: 5 },
    ],
    shared: 5900,
    total: 6112,
  })
})

it("allocates every unit of an amount, and each share to within one", async () => {
  const weights = fc.array(fc.bigInt(1n, 10n ** 18n), { minLength: 1 })
  await fc.assert(
    fc.property(fc.nat(), weights, (amount, given) => {
      const [shares, whole] = [allocate(amount, given), given.reduce((sum, weight) => sum + weight)]
      expect(shares.reduce((sum, share) => sum + share)).toBe(amount)
      shares.forEach((share, index) =>
        expect([0, 1]).toContain(share - Number((BigInt(amount) * given[index]) / whole)),
      )
    }),
    { seed: 1 },
  )
})

it("has SQL views with names, instants and jsonb", async () => {
  expect(
    await ledger.sql(
      "select subject, quantity::int, occurred_at from medusa_usage.events where properties ->> 'model' = 'small'",
    ),
  ).toEqual([{ subject: "acme", quantity: 7, occurred_at: new Date(on("04-03")) }])
  expect(
    await ledger.sql(
      "select day::text, quantity::int from medusa_usage.daily_totals where (subject, meter) = ('acme', 'tokens') order by day",
    ),
  ).toEqual([
    { day: "2026-04-02", quantity: 30 },
    { day: "2026-04-03", quantity: 12 },
  ])
  expect(
    await ledger.sql(
      "select currency, sum(amount)::int as amount from medusa_usage.bill_lines where closed_at < '2026-06-01Z' group by 1 order by 1",
    ),
  ).toEqual((await ledger.usage.getRevenue({ month: "2026-05" })).totals)
})

it("says month by month what became of credits", async () => {
  const life = lifeOf(ledger, "prepayer")
  const grant = (idempotencyKey: string, amount: number, more = {}) =>
    ledger.usage.grantCredit({ subject: "prepayer", amount, currency: "usd", idempotencyKey, ...more })
  await life.subscribe("07-01", "pro")
  await grant("trial", 100, { expiresAt: on("07-20") })
  const { id } = await grant("bought", 1_000, { paid: true })
  await life.at("07-25")
  await life.use("07-10", 30, { meter: "tokens" })
  await life.use("07-22", 200, { meter: "tokens" })
  await life.bills("08-02")
  await ledger.usage.voidCredit({ creditId: id, amount: 300 })
  await life.at("08-03")

  const creditsIn = async (month: string) => (await ledger.usage.getRevenue({ month })).credits
  expect(await creditsIn("2026-07")).toEqual([
    { currency: "usd", granted: 1_100, drawn: 230, expired: 70, voided: 0, outstanding: 800 },
  ])
  expect(await creditsIn("2026-08")).toEqual([
    { currency: "usd", granted: 0, drawn: 0, expired: 0, voided: 300, outstanding: 500 },
  ])
  expect(
    await ledger.sql("select subject, drawn::int, voided::int from medusa_usage.credits where paid"),
  ).toEqual([{ subject: "prepayer", drawn: 200, voided: 300 }])
})
