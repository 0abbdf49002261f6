import { expect, test } from "vitest"
import { migrateModule, startModule } from "../harness/module"
import { iso } from "../../src/core/time"
import { meterTable } from "../../src/modules/usage/ingest/meter-table"
import type { UsageModuleService } from "../../src/modules/usage/service"
import { PERIOD, useClickHouse, YEAR } from "./harness"

const createDatabases = useClickHouse()

const wait = { wait: true } as const
const billing = { currency: "usd", closeDelayMs: 0, rates: [{ meter: "calls", unitAmount: 1 }] }
const inClickHouse = { meters: { calls: { sink: "clickhouse" } } }

const callsOf = (subject: string, count: number, first = 0) =>
  Array.from({ length: count }, (_, index) => ({
    meter: "calls",
    subject,
    quantity: 1,
    occurredAt: iso(Date.parse(YEAR.from) + (first + index) * 1000),
    properties: { index: index % 3 },
    metadata: index % 2 ? { note: "it's" } : null,
  }))

const totalOf = async (usage: UsageModuleService) =>
  (await usage.aggregate({ meter: "calls", ...YEAR })).total

async function move(usage: UsageModuleService, to: string) {
  for (;;) {
    const progress = await usage.moveMeter({ meter: "calls", to })
    if (progress.done) return progress
  }
}

async function setUp() {
  const databases = await createDatabases()
  const start = (more = {}) => databases.ledger.start({ billing, providers: databases.providers, ...more })
  return { ...databases, start, ...(await start()) }
}

test("moves a meter there and back, with its events, snapshots and closed periods as they were", async () => {
  const { usage, start } = await setUp()
  await usage.record([...callsOf("acme", 5_200), ...callsOf("small", 3)], wait)
  const { periodId } = (await usage.closePeriod({ subject: "acme", ...PERIOD })).result
  await usage.record(callsOf("acme", 2, 6_000), wait)
  await usage.adjustPeriod(periodId)
  const stateOf = async (of: UsageModuleService) => ({
    digest: (await of.aggregate({ meter: "calls", ...YEAR })).digest,
    events: await of.listEvents({ meter: "calls", ...YEAR }),
    verification: await of.verifyPeriod(periodId),
  })
  const before = await stateOf(usage)
  expect(before.verification).toMatchObject({ intact: true, settled: true })

  await expect(start(inClickHouse)).rejects.toThrow('npx medusa-usage move "calls" --to clickhouse')
  await expect(start({ sink: "clickhouse" })).rejects.toThrow('are in the sink "postgres"')
  expect(await move(usage, "clickhouse")).toMatchObject({ eventsCopied: 5_205, subjectsChecked: 2 })
  expect(await stateOf((await start()).usage), "a restart with the old options").toEqual(before)
  const moved = (await start(inClickHouse)).usage
  expect(await stateOf(moved)).toEqual(before)

  await moved.record([...callsOf("acme", 5), ...callsOf("new", 4), ...callsOf("acme", 1, 7_000)], wait)
  await moved.eraseSubject({ subject: "small" })
  const grown = await stateOf(moved)
  await expect(start()).rejects.toThrow('are in the sink "clickhouse"')
  await expect(start({ providers: [] })).rejects.toThrow("providers does not list")
  await move(moved, "postgres")
  const back = (await start({ providers: [] })).usage
  expect(await stateOf(back)).toEqual(grown)
  expect(await totalOf(back)).toBe(5_207)
  expect((await back.checkRollups()).wrongHours).toBe(0)
  expect((await back.adjustPeriod(periodId))?.total).toBe(1)
})

test("loses nothing that a process with the old options records during and after a move", async () => {
  const { usage, start, ledger } = await setUp()
  const old = (await start()).usage
  await usage.record(Array.from({ length: 8 }, (_, index) => callsOf(`s${index}`, 10)).flat(), wait)

  let recorded = 0
  let moving = true
  const recording = (async () => {
    while (moving) {
      await old.record(callsOf(`s${recorded % 12}`, 1, 100 + recorded++))
      // An append that the move's start overtakes fails, and stays in the buffer.
      await old.flush().catch((error) => expect(error.type).toBe("unavailable"))
    }
  })()
  await move(usage, "clickhouse").finally(() => (moving = false))
  await recording
  await old.flush()
  const inPostgres = await ledger.sql("select count(*) from usage_log")
  expect(Number(inPostgres[0].count)).toBeGreaterThan(80)

  const { keys } = await old.record([...callsOf("s0", 1, 90_000), ...callsOf("s0", 1, 90_001)], wait)
  await old.correct({ key: keys[0] })
  expect(await ledger.sql("select count(*) from usage_log")).toEqual(inPostgres)
  const moved = (await start(inClickHouse)).usage
  expect([await totalOf(old), await totalOf(moved)]).toEqual([81 + recorded, 81 + recorded])
  const { result } = await old.closePeriod({ subject: "s0", ...PERIOD })
  expect((await moved.verifyPeriod(result.periodId)).matches).toBe(true)
})

test("a process without the provider keeps its events, and neither bills nor reads the copy that was left", async () => {
  const { usage, start } = await setUp()
  const unaware = await start({ providers: [] })
  await usage.record(callsOf("acme", 2), wait)
  await move(usage, "clickhouse")

  await expect(unaware.usage.closePeriod({ subject: "acme", ...PERIOD })).rejects.toThrow("providers lack")
  for (const read of ["aggregate", "listEvents", "breakdown"] as const) {
    await expect(unaware.usage[read]({ meter: "calls", ...YEAR })).rejects.toThrow("providers lack")
  }
  expect((await unaware.usage.aggregate({ meter: "sms", ...YEAR })).total).toBe(0)
  await unaware.usage.record(callsOf("acme", 1, 10))
  await expect(unaware.usage.flush()).rejects.toThrow("has moved")
  await move(usage, "postgres")
  // An attempt that began before the move ended may still be refused.
  await unaware.usage.flush().catch((error) => expect(error.message).toContain("has moved"))
  expect(await totalOf(unaware.usage)).toBe(3)
})

test("does not switch while digests differ, resumes where it stopped, and can be called off", async () => {
  const { usage, start, clickhouse, ledger } = await setUp()
  await usage.record(callsOf("first", 2), wait)
  await usage.record(callsOf("second", 3), wait)
  await move(usage, "clickhouse")
  await move(usage, "postgres")
  await start()
  await clickhouse.command(
    "ALTER TABLE usage_events UPDATE quantity = 2 WHERE subject = 'second' SETTINGS mutations_sync = 1",
  )

  await expect(move(usage, "clickhouse")).rejects.toThrow('The digests of the subject "second" differ')
  await expect(start(inClickHouse)).rejects.toThrow('are in the sink "postgres"')
  expect(await totalOf(usage)).toBe(5)
  await move(usage, "postgres")
  expect(await ledger.sql("select sink, target from usage_home")).toEqual([
    { sink: "postgres", target: null },
  ])

  await expect(move(usage, "clickhouse")).rejects.toThrow("differ")
  await usage.record(callsOf("first", 1, 50), wait)
  await clickhouse.command(
    "ALTER TABLE usage_events DELETE WHERE subject = 'second' SETTINGS mutations_sync = 1",
  )
  // The first subject is not copied again, and its new event is there all the same.
  expect((await move((await start()).usage, "clickhouse")).eventsCopied).toBe(2 + 3 + 3)
  expect(await totalOf((await start(inClickHouse)).usage)).toBe(6)
})

test("does not bring back a subject that was erased while the provider was not listed", async () => {
  const { usage, start } = await setUp()
  await usage.record(callsOf("acme", 2), wait)
  await move(usage, "clickhouse")
  await move(usage, "postgres")
  await (await start({ providers: [] })).usage.eraseSubject({ subject: "acme" })
  await expect(move(usage, "clickhouse")).rejects.toThrow("erased without it")

  await usage.record(
    { meter: "sms", subject: "acme", quantity: 1, occurredAt: new Date(Date.now() + 60_000) },
    wait,
  )
  await expect(move(usage, "clickhouse")).rejects.toThrow("differ")
})

test("two processes that disagree about a new meter both use the sink that got its first event", async () => {
  const { usage, start } = await setUp()
  const other = (await start({ sink: "clickhouse" })).usage
  for (const [meter, writers] of [
    ["one", [usage, other]],
    ["two", [other, usage]],
  ] as const) {
    const events = callsOf("acme", 2).map((event) => ({ ...event, meter }))
    await writers[0].record(events[0], wait)
    expect((await writers[1].record(events, wait)).statuses).toEqual(["duplicate", "written"])
  }
  for (const by of [usage, other]) {
    const { lines } = await by.previewPeriod((await by.openPeriod({ subject: "acme", ...PERIOD })).id)
    expect(lines).toMatchObject([
      { meter: "calls" },
      { meter: "one", quantity: 2 },
      { meter: "two", quantity: 2 },
    ])
  }
})

test("a period holds meters of both sinks", async () => {
  const { start } = await setUp()
  const { usage } = await start({
    ...inClickHouse,
    billing: { ...billing, rates: [...billing.rates, { meter: "sms", unitAmount: 10 }] },
  })
  await usage.record([...callsOf("acme", 3), { ...callsOf("acme", 1)[0], meter: "sms" }])
  const { result } = await usage.closePeriod({ subject: "acme", ...PERIOD })
  expect(result.total).toBe(13)
  expect((await usage.verifyPeriod(result.periodId)).matches).toBe(true)
})

test("keeps a meter with a quota or a metered table in Postgres", async () => {
  const { usage, start, ledger } = await setUp()
  await ledger.sql(
    `create table jobs (owner text); ${meterTable({ table: "jobs", meter: "jobs", subject: "owner" }).up}`,
  )
  await expect(start({ meters: { jobs: { sink: "clickhouse" } } })).rejects.toThrow("the metered table jobs")

  const quotas = [{ meter: "calls", limit: 5 }]
  await usage.record(callsOf("acme", 1), wait)
  await expect(move((await start({ billing: { ...billing, quotas } })).usage, "clickhouse")).rejects.toThrow(
    "has a quota",
  )
  await (
    await start({ plans: { pro: { currency: "usd" } } })
  ).usage.subscribe({ subject: "acme", plan: "pro", overrides: { quotas } })
  await expect(move(usage, "clickhouse")).rejects.toThrow("overrides of a subscription")

  await expect(move(usage, "nowhere")).rejects.toThrow("to: must be one of: postgres, clickhouse")
  await expect(usage.moveMeter({ meter: "typo", to: "clickhouse" })).rejects.toThrow("has no events")
})

test("refuses a quota on a meter that has moved, though the options do not say so yet", async () => {
  const { usage, start } = await setUp()
  const quotas = [{ meter: "calls", limit: 5 }]
  const withPlan = (await start({ plans: { pro: { currency: "usd" } } })).usage
  await usage.record(callsOf("acme", 1), wait)
  await move(usage, "clickhouse")
  await expect(start({ billing: { ...billing, quotas } })).rejects.toThrow("needs the Postgres sink")
  await expect(withPlan.subscribe({ subject: "acme", plan: "pro", overrides: { quotas } })).rejects.toThrow(
    'lives in "clickhouse"',
  )
})

test("loads on a database that is not migrated yet", async () => {
  const { ledger, providers } = await createDatabases()
  await migrateModule(ledger.url, "down")
  const module = await startModule(ledger.url, { providers, sink: "clickhouse" })
  expect(module.warnings.join()).toContain("db:migrate")
  await module.stop()
})
