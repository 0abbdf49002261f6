import { describe, expect, it, onTestFinished } from "vitest"
import type { UsagePluginOptions } from "../../src/modules/usage"
import { createLedger, useLedger } from "./harness"
import { lifeOf, on } from "./plan-life-support"

const rateFor = (model: string, unitAmount: number) => ({
  meter: "tokens",
  where: { model },
  unitAmount,
  perUnits: 1_000_000,
})
const small = rateFor("small", 100)
const large = rateFor("large", 2500)
const pro = { currency: "usd", baseAmount: 4900, rates: [small] }
const tokens = (model: string) => ({ meter: "tokens", properties: { model } })

describe("a plan in the database", () => {
  const ledger = useLedger({ meters: { seats: { aggregation: "max" } } })
  const save = async (day: string, name: string, terms: object, existing?: "keep" | "next_period") => {
    await ledger.setClock(on(day))
    return ledger.usage.savePlan({ name, terms, existing })
  }

  it("prices a model that is added to a running period, from that day on", async () => {
    const life = lifeOf(ledger, "launch")
    await save("03-01", "launch", pro)
    await life.subscribe("04-01", "launch")
    await life.use("04-10", 7_000_000, tokens("large"))
    await life.use("04-10", 9, { meter: "seats" })
    await save(
      "04-15",
      "launch",
      { ...pro, rates: [small, large, { meter: "seats", unitAmount: 10 }] },
      "next_period",
    )
    await life.use("04-20", 100_000_000, tokens("large"))
    expect((await (await life.at("04-21")).getSubject("launch")).preview?.total).toBe(254_900)
    await life.use("04-22", 2, { meter: "seats" })
    await life.use("04-23", 3, { meter: "seats" })

    expect(await life.bills("05-02")).toEqual(["04-01 05-01: base 4900, usage 250000, usage 16"])
    const { problems } = await ledger.usage.listProblems({ kind: "unpriced" })
    expect(problems).toMatchObject([{ subject: "launch", meter: "tokens", event: { eventCount: 1 } }])
    expect(ledger.warnings.join()).toContain('1 event(s) on "tokens"')
  })

  it("gives an added rate to those with overrides and those who were kept, and displaces none of theirs", async () => {
    const [agreed, kept] = [lifeOf(ledger, "agreed"), lifeOf(ledger, "kept")]
    await save("03-01", "old", { ...pro, baseAmount: 0, rates: [small, { meter: "calls", unitAmount: 1 }] })
    await agreed.subscribe("04-01", "old", {
      overrides: { rates: [rateFor("small", 50), rateFor("huge", 1)] },
    })
    await kept.subscribe("04-01", "old")
    const rates = [rateFor("small", 200), large, rateFor("huge", 9000), { meter: "calls", unitAmount: 1 }]
    await save("04-15", "old", { ...pro, baseAmount: 0, rates }, "keep")
    for (const life of [agreed, kept]) {
      for (const day of ["04-20", "05-20"]) {
        for (const model of ["small", "large", "huge"]) await life.use(day, 1_000_000, tokens(model))
        await life.use(day, 7, { meter: "calls" })
      }
    }
    const months = (amounts: string) => [`04-01 05-01: ${amounts}`, `05-01 06-01: ${amounts}`]
    expect(await agreed.bills("06-02")).toEqual(months("usage 50, usage 1, usage 2500"))
    expect(await kept.bills("06-02")).toEqual(months("usage 100, usage 7, usage 2500, usage 9000"))
  })

  it("charges a new price to new customers only, until a save moves everybody", async () => {
    const [early, late] = [lifeOf(ledger, "early"), lifeOf(ledger, "late")]
    await save("03-01", "team", { currency: "usd", baseAmount: 1000 })
    await early.subscribe("04-01", "team")
    await expect(save("04-10", "team", { currency: "usd", baseAmount: 2000 })).rejects.toThrow(
      "existing: is required",
    )
    await save("04-10", "team", { currency: "usd", baseAmount: 2000 }, "keep")
    await early.subscribe("04-11", "team")
    await late.subscribe("05-01", "team")
    expect((await ledger.usage.listSubscribers({ plan: "team", version: 1 })).subscribers).toEqual([
      { subject: "early", version: 1, hasOverrides: false },
    ])
    const { plan } = await save("05-10", "team", { currency: "usd", baseAmount: 3000 }, "next_period")
    expect(plan.versions.map(({ effectiveAt, subscribers }) => [effectiveAt, subscribers])).toEqual([
      [on("03-01"), 0],
      [on("04-10"), 0],
      [on("05-10"), 2],
    ])
    expect(await early.bills("07-02")).toEqual([
      "04-01 05-01: base 1000",
      "05-01 06-01: base 1000",
      "06-01 07-01: base 3000",
    ])
    expect(await late.bills("07-02")).toEqual(["05-01 06-01: base 2000", "06-01 07-01: base 3000"])
  })

  it("makes no version of the same terms, never changes one, and bills an archived plan's subscribers", async () => {
    const life = lifeOf(ledger, "loyal")
    await save("03-01", "legacy", pro)
    await life.subscribe("04-01", "legacy")
    expect(await save("04-02", "legacy", pro)).toMatchObject({ changed: false, plan: { version: 1 } })
    await expect(ledger.sql("update usage_plan_version set terms = '{}'")).rejects.toThrow("never changes")
    await expect(save("04-02", "legacy", { baseAmount: 1 }, "keep")).rejects.toThrow(
      "terms.currency: is required",
    )

    expect(await ledger.usage.archivePlan({ name: "legacy" })).toMatchObject({
      changed: true,
      plan: { archived: true },
    })
    await expect(lifeOf(ledger, "newcomer").subscribe("04-03", "legacy")).rejects.toThrow(
      '"legacy" is not one of',
    )
    expect(await life.bills("06-02")).toEqual(["04-01 05-01: base 4900", "05-01 06-01: base 4900"])
  })

  it("reaches another process at once", async () => {
    const other = (await ledger.start()).usage
    const limited = (limit: number) => ({ quotas: [{ meter: "shared", limit }] })
    await save("08-01", "shared", limited(5))
    await other.subscribe({ subject: "sharer", plan: "shared" })
    await save("08-02", "shared", limited(7), "next_period")
    expect(await other.consume({ subject: "sharer", meter: "shared", quantity: 6 })).toMatchObject({
      allowed: true,
      limit: 7,
    })
  })
})

describe("a plan in the options", () => {
  async function deployments() {
    const ledger = await createLedger()
    onTestFinished(ledger.close)
    return async (day: string, plans: UsagePluginOptions["plans"]) => {
      await ledger.setClock(on(day))
      return { ...ledger, ...(await ledger.start({ plans })) }
    }
  }

  it("bills each month at its own price when the job has been off for six", async () => {
    const deploy = await deployments()
    await lifeOf(await deploy("01-01", { pro }), "acme").subscribe("01-01", "pro")
    const doubled = lifeOf(await deploy("06-30", { pro: { ...pro, baseAmount: 9800 } }), "acme")
    const bills = await doubled.bills("08-02")
    expect(bills.map((bill) => bill.split(" ").at(-1))).toEqual([...Array(6).fill("4900"), "9800"])
  })

  it("has one owner, and is logged with its prices as money", async () => {
    const deploy = await deployments()
    const first = await deploy("01-01", { pro: { ...pro, currency: "idr" } })
    expect(first.infos.join("\n")).toMatch(
      /Plan "pro", version 1: base IDR\s49.00, tokens {"model":"small"} IDR\s1.00 per 1,000,000/,
    )
    await expect(first.usage.savePlan({ name: "pro", terms: pro })).rejects.toThrow(
      "comes from the option plans",
    )
    await expect(first.usage.archivePlan({ name: "pro" })).rejects.toThrow("comes from the option plans")

    const { usage } = await deploy("01-02", {})
    expect((await usage.savePlan({ name: "pro", terms: pro })).plan).toMatchObject({
      source: "database",
      version: 2,
    })
    await expect(deploy("01-03", { pro })).rejects.toThrow("options.plans.pro: a plan of this name was saved")
  })
})
