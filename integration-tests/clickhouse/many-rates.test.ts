import { expect, onTestFinished, test } from "vitest"
import { verifyEvidence } from "../../src/core/evidence/verify"
import { iso, MINUTE_MS } from "../../src/core/time"
import type { UsageModuleService } from "../../src/modules/usage/service"
import { conformanceOptions } from "../../src/providers/conformance"
import { AWKWARD_NAME, AWKWARD_VALUES, sample } from "../../src/providers/conformance/sample"
import { clickHouseProvider } from "../harness/clickhouse-provider"
import { evidenceLines } from "../module/billing-support"
import { createLedger } from "../module/harness"
import { startGate } from "./gate"
import { PERIOD, TWO_SHARDS, useClickHouse, YEAR } from "./harness"

const createDatabases = useClickHouse(TWO_SHARDS)

const wait = { wait: true } as const
const EVENTS = 3_000

test("a close, a verification and an evidence file read no more rows for 200 rates than for one", async () => {
  const { ledger, clickhouse } = await createDatabases()
  const gate = await startGate(clickhouse.options.url)
  const providers = [clickHouseProvider({ ...clickhouse.options, url: gate.url })]

  async function rowsRead(count: number) {
    const meter = `tokens-${count}`
    const rates = Array.from({ length: count }, (_, model) => ({ meter, where: { model }, unitAmount: 1 }))
    const billing = { currency: "usd", closeDelayMs: 0, rates }
    const { usage } = await ledger.start({ providers, sink: "clickhouse", billing })
    const events = Array.from({ length: EVENTS }, (_, index) => ({
      meter,
      subject: meter,
      quantity: 1,
      occurredAt: iso(Date.parse(YEAR.from) + index * MINUTE_MS),
      properties: { model: index % count },
    }))
    await usage.record(events, wait)
    const counts: number[] = []
    async function counted<Answer>(work: () => Promise<Answer>) {
      gate.rowsRead = 0
      return work().finally(() => counts.push(gate.rowsRead))
    }
    const { result } = await counted(() => usage.closePeriod({ subject: meter, ...PERIOD }))
    const { matches } = await counted(() => usage.verifyPeriod(result.periodId))
    const { ok } = await verifyEvidence(await counted(() => evidenceLines(usage, result.periodId)))
    expect([result.total, matches, ok]).toEqual([EVENTS, true, true])
    return counts
  }

  const [one, many] = [await rowsRead(1), await rowsRead(200)]
  expect(many).toEqual(one)
  expect(one.slice(0, 2)).toEqual([EVENTS, EVENTS])
})

test("splits events between rates as Postgres does, whatever they filter on and whenever they were added", async () => {
  const { ledger, providers } = await createDatabases()
  const reference = await createLedger()
  onTestFinished(() => reference.close())
  const meters = ["sum", ...Object.keys(conformanceOptions.meters)]
  const rates = meters.flatMap((meter) =>
    [
      { where: { model: "large", user: 1 } },
      ...AWKWARD_VALUES.slice(0, meter === "sum" ? undefined : 2).map((user) => ({ where: { user } })),
      { where: { [AWKWARD_NAME]: null } },
      { where: { model: "small" }, from: "2024-01-02T00:00:00.000Z" },
    ].map((rate) => ({ meter, unitAmount: 0, perUnits: 1, ...rate })),
  )

  async function linesIn({ sql }: typeof ledger, usage: UsageModuleService) {
    const events = meters.flatMap((meter) => sample(meter, "acme", 150))
    await usage.record(
      events.map((event) => ({ ...event, occurredAt: iso(event.occurredAt) })),
      wait,
    )
    for (const event of events.filter((_, index) => index % 150 === 7))
      await usage.correct({ key: event.key })
    const { id } = await usage.openPeriod({ subject: "acme", ...PERIOD })
    await sql("update usage_period set terms = jsonb_set(terms::jsonb, '{rates}', $1)", [
      JSON.stringify(rates),
    ])
    const { lines } = await usage.previewPeriod(id)
    return [lines, (await usage.closePeriod({ subject: "acme", ...PERIOD })).result.lines]
  }
  const { usage } = await ledger.start({ ...conformanceOptions, providers, sink: "clickhouse" })
  const expected = await linesIn(reference, (await reference.start(conformanceOptions)).usage)
  expect(expected[1].length).toBeGreaterThan(rates.length)
  expect(await linesIn(ledger, usage)).toEqual(expected)
})
