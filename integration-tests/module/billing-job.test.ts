import { afterEach, beforeEach, expect, it } from "vitest"
import { JANUARY, perCall, periodsOf, use } from "./billing-support"
import { createLedger } from "./harness"
import type { Ledger } from "./harness"

// No timer emits or reads beside a test's own runs.
const options = {
  flushIntervalMs: 600_000,
  plans: { basic: perCall(2, 100) },
  billing: { ...perCall(1), closeDelayMs: 1_000 },
}
const MID = "2026-01-15T00:00:00Z"
const NOTHING = { opened: 0, closed: 0, adjusted: 0, failed: [] }
let ledger: Ledger

beforeEach(async () => {
  ledger = await createLedger()
  await ledger.setClock(JANUARY.startsAt)
})
afterEach(() => ledger.close())

async function startWith(subjects: string[], more = {}) {
  const module = await ledger.start(options)
  await Promise.all(subjects.map((subject) => module.usage.subscribe({ subject, plan: "basic", ...more })))
  const runAt = (instant: string) => ledger.setClock(instant).then(() => module.usage.runBilling())
  return { ...module, runAt }
}

const named = (count: number) => Array.from({ length: count }, (_, n) => `cus_${n}`)

it("closes once the delay has passed, and never a period that was opened by hand", async () => {
  const { usage, runAt } = await startWith(["a"])
  await usage.openPeriod({ subject: "hand", ...JANUARY })
  expect(await runAt("2026-02-01T00:00:00.999Z")).toEqual({ ...NOTHING, opened: 1 })
  expect(await runAt("2026-02-01T00:00:01.000Z")).toEqual({ ...NOTHING, closed: 1 })
  expect(await periodsOf(usage, "hand")).toMatchObject([{ closedAt: null }])
})

it("catches up on missed months, with one result and one event each when two processes run it at once", async () => {
  const subjects = named(130)
  const [one, two] = [await startWith(subjects), await startWith([])]
  await one.usage.record(
    subjects.map((subject) => ({ meter: "api", subject, quantity: 3, occurredAt: MID })),
    { wait: true },
  )
  await ledger.setClock("2026-04-02")
  const runs = await Promise.all([one, two, one].map(({ usage }) => usage.runBilling()))

  const total = (field: "opened" | "closed") => runs.reduce((sum, run) => sum + run[field], 0)
  expect([total("opened"), total("closed"), runs.flatMap(({ failed }) => failed)]).toEqual([390, 390, []])
  const { results } = await one.usage.listResults({ limit: 1_000 })
  expect(results.reduce((sum, result) => sum + result.total, 0)).toBe(130 * 306)
  expect([...one.emitted, ...two.emitted].map(({ data }) => data.id).sort()).toEqual(
    results.map(({ id }) => id).sort(),
  )
})

it("goes on past a subject that cannot be opened and one that cannot be closed, and tries them again", async () => {
  const { usage, runAt, warnings } = await startWith(named(6))
  const huge = await use(usage, "cus_2", Number.MAX_SAFE_INTEGER, MID)
  const rezone = (from: string, to: string) =>
    ledger.sql(
      "update usage_subscription set choice = replace(choice::text, $1, $2)::json where subject = 'cus_0'",
      [from, to],
    )
  await rezone("UTC", "Mars/Olympus")

  expect(await runAt("2026-02-02")).toMatchObject({
    opened: 5,
    closed: 5,
    failed: [
      { message: expect.stringContaining("Mars/Olympus") },
      { periodId: (await periodsOf(usage, "cus_2"))[0].id, message: expect.stringContaining("beyond 2^53") },
    ],
  })
  expect(warnings).toHaveLength(2)

  await rezone("Mars/Olympus", "UTC")
  await usage.correct({ key: huge })
  expect(await usage.runBilling()).toEqual({ ...NOTHING, opened: 1, closed: 1 })
})

it("goes on past a subject whose statement times out, but stops when the database is gone", async () => {
  const { usage, runAt } = await startWith(named(4))
  await ledger.sql(`
    create function time_out() returns trigger language plpgsql as $$ begin raise query_canceled; end $$;
    create trigger time_out before insert on usage_result
      for each row when (new.document ->> 'subject' = 'cus_1') execute function time_out()`)
  const [{ id }] = await periodsOf(usage, "cus_1")
  expect(await runAt("2026-02-02")).toMatchObject({ closed: 3, failed: [{ periodId: id }] })

  await ledger.sql(`create or replace function usage_subject_id(name text) returns integer language plpgsql stable
    as $$ begin raise admin_shutdown; end $$`)
  await expect(usage.runBilling()).rejects.toMatchObject({ type: "unavailable" })
})

it("adjusts a period that got late events, at most once a day", async () => {
  const { usage, runAt } = await startWith(["late", "quiet"])
  await runAt("2026-02-02")
  await use(usage, "late", 1, MID)
  expect(await runAt("2026-02-03")).toEqual({ ...NOTHING, adjusted: 1 })
  await use(usage, "late", 2, MID)
  await use(usage, "late", 3, MID)
  expect(await runAt("2026-02-03T23:59:59.999Z")).toEqual(NOTHING)
  expect(await runAt("2026-02-04")).toEqual({ ...NOTHING, adjusted: 1 })
  await use(usage, "late", 3, MID)
  expect(await runAt("2026-02-06")).toEqual(NOTHING)
  expect((await usage.listResults({ subject: "late" })).results.map(({ total }) => total)).toEqual([
    100, 2, 10,
  ])
})

it("reads rows in proportion to what is due, not to what was ever closed", async () => {
  /** A server process reports its counts when it ends, so this waits until no other is left. */
  async function rowsRead() {
    const others =
      "select from pg_stat_activity where datname = current_database() and pid <> pg_backend_pid()"
    await expect.poll(() => ledger.sql(others), { timeout: 30_000 }).toEqual([])
    const [{ rows }] = await ledger.sql(
      `select ((select sum(seq_tup_read) from pg_stat_user_tables) + (select sum(idx_tup_read) from pg_stat_user_indexes))::int as rows`,
    )
    return rows
  }
  async function costOf(instant: string, expected: object) {
    const before = await rowsRead()
    const { runAt, stop } = await startWith([])
    expect(await runAt(instant)).toEqual({ ...NOTHING, ...expected })
    await stop()
    return (await rowsRead()) - before
  }

  const history = await startWith(named(50), { interval: "day", anchor: "2025-10-01T12:00:00Z" })
  await history.usage.subscribe({
    subject: "due",
    plan: "basic",
    interval: "day",
    anchor: "2025-12-01T06:00:00Z",
  })
  expect((await history.usage.runBilling()).closed).toBe(50 * 91 + 30)
  await use(history.usage, "cus_7", 1, "2025-11-01T00:00:00Z")
  await history.stop()
  await ledger.sql("vacuum analyze")

  const busy = await costOf("2026-01-01T07:00Z", { opened: 1, closed: 1, adjusted: 1 })
  expect(busy).toBeGreaterThan(0)
  expect(busy).toBeLessThan(500)
  expect(await costOf("2026-01-01T08:00Z", {})).toBeLessThan(100)
})
