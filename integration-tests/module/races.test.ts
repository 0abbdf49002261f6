import { beforeAll, beforeEach, expect, it, onTestFinished } from "vitest"
import { meterTable } from "../../src/modules/usage/ingest/meter-table"
import { createLedger, useLedger } from "./harness"
import { ALWAYS, clearOfMidnight, connect, logged, used, whenBlocked } from "./quota-support"

const options = { billing: { currency: "usd", closeDelayMs: 0, quotas: [{ meter: "calls", limit: 100 }] } }
const ledger = useLedger(options)
const call = (subject: string, quantity = 1, more = {}) => ({ meter: "calls", subject, quantity, ...more })

beforeAll(async () => {
  await ledger.sql("create table calls (who text)")
  await ledger.sql(meterTable({ table: "calls", meter: "calls", subject: "who" }).up)
})
beforeEach(clearOfMidnight)

/** Keeps the next append to the log uncommitted, with its locks and its sequence number, until it is released. */
async function stallAppends() {
  await ledger.sql(`
    create or replace function stall() returns trigger language plpgsql as
      $$ begin perform pg_advisory_xact_lock(1); return null; end $$;
    create or replace trigger z_stall after insert on usage_log for each row when (new.source = 'stalled')
      execute function stall()`)
  const holder = await connect(ledger.url)
  await holder.query("select pg_advisory_lock(1)")
  return () => holder.query("select pg_advisory_unlock(1)")
}

it.each([
  ["read committed", "commit", 6],
  ["repeatable read", "commit", 6],
  ["serializable", "commit", 6],
  ["serializable", "rollback", 2],
])("lets open %s transactions %s, with nobody waiting or failing", async (level, ending, total) => {
  const [a, b] = [`${level} ${ending} a`, `${level} ${ending} b`]
  const hosts = [await connect(ledger.url), await connect(ledger.url)]
  // A real wait would last until the other transaction ends. A short one, to extend a table, is none.
  for (const host of hosts) await host.query(`begin isolation level ${level}; set local lock_timeout = '10s'`)
  const insert = (host: number, subject: string) =>
    hosts[host].query("insert into calls values ($1)", [subject])

  // In opposite orders, which is what deadlocks a trigger that raises a row for each subject.
  await Promise.all([insert(0, a), insert(1, b)])
  await Promise.all([insert(0, b), insert(1, a)])
  await ledger.usage.record([call(a), call(b)], { wait: true })
  expect(await ledger.usage.consume(call(a))).toMatchObject({ used: 2, degraded: false })
  expect(await logged(ledger.usage, a)).toBe(2)
  await Promise.all([insert(0, a), insert(1, a)])
  for (const host of hosts) await host.query(ending)

  expect([await used(ledger.usage, a), await logged(ledger.usage, a)]).toEqual([total, total])
})

it("seeds a counter with the append that was uncommitted when it began", async () => {
  const release = await stallAppends()
  const written = ledger.usage.record(call("seed", 90, { source: "stalled" }), { wait: true })
  await whenBlocked(ledger)
  const decision = (await ledger.start(options)).usage.consume(call("seed", 20))
  await whenBlocked(ledger, 2)
  await release()
  await written
  expect(await decision).toMatchObject({ allowed: false, used: 90 })
})

it("raises a counter seeded while the append waited, where the default isolation is stricter", async () => {
  const strict = await createLedger()
  onTestFinished(() => strict.close())
  const name = new URL(strict.url).pathname.slice(1)
  await strict.sql(`alter database ${name} set default_transaction_isolation = 'repeatable read'`)
  const [first, second] = [await strict.start(options), await strict.start(options)]
  await first.usage.record(call("strict", 1, { occurredAt: "2020-01-01T00:00:00Z" }), { wait: true })

  const holder = await connect(strict.url)
  await holder.query("begin; select usage_lock_subjects('{strict}')")
  const seeding = used(first.usage, "strict")
  await whenBlocked(strict)
  await second.usage.record(call("strict", 90))
  const flushed = second.usage.flush().catch(() => second.usage.flush())
  await whenBlocked(strict, 2)
  await holder.query("commit")
  await Promise.all([seeding, flushed])

  expect(await used(first.usage, "strict")).toBe(90)
  await holder.end()
})

it("caches no hash that an append overtook", async () => {
  const at = (minute: number) => ({ occurredAt: `2026-01-01T00:0${minute}:00Z` })
  const read = () => ledger.usage.aggregate({ meter: "calls", subject: "hash", ...ALWAYS })
  await ledger.usage.record(call("hash", 1, at(1)), { wait: true })
  const release = await stallAppends()
  const other = await ledger.start(options)
  const written = other.usage.record(call("hash", 2, { ...at(2), source: "stalled" }), { wait: true })
  await whenBlocked(ledger)
  const during = await read()
  await release()
  await written

  const after = await read()
  await ledger.sql("update usage_hour set hash = null")
  expect([during.total, after.total, after.digest]).toEqual([1, 3, (await read()).digest])
})

it("bills an append that drew its sequence number before a close, and committed after a later one", async () => {
  const period = { subject: "mark", startsAt: "2026-01-01T00:00:00Z", endsAt: "2026-02-01T00:00:00Z" }
  const { id } = await ledger.usage.openPeriod(period)
  const release = await stallAppends()
  const other = await ledger.start(options)
  const stalled = call("mark", 5, { occurredAt: period.startsAt, source: "stalled" })
  const written = other.usage.record(stalled, { wait: true })
  await whenBlocked(ledger)
  await ledger.usage.record(call("someone else"), { wait: true })
  const closed = ledger.usage.closePeriod({ periodId: id })
  await whenBlocked(ledger, 2)
  await release()
  await written

  expect((await closed).result.lines).toMatchObject([{ quantity: 5 }])
  expect((await ledger.usage.verifyPeriod(id)).matches).toBe(true)
})

it("keeps properties as they were hashed, and counts past the range of a bigint", async () => {
  const properties = { big: 1e21, aa: 1, b: 2 }
  const keyed = call("text", 1, { properties, idempotencyKey: "a" })
  await ledger.usage.consume(keyed)
  expect((await ledger.usage.consume(keyed)).duplicate).toBe(true)
  const stored = await ledger.sql("select properties from usage_log where properties like '%big%'")
  expect(stored).toEqual([{ properties: '{"aa":1,"b":2,"big":1e+21}' }])

  const huge = Array.from({ length: 1025 }, () => call("text", Number.MAX_SAFE_INTEGER))
  expect((await ledger.usage.record(huge, { wait: true })).written).toBe(1025)
  expect(await ledger.usage.consume(call("text"))).toMatchObject({ allowed: false, remaining: 0 })
})

it("neither oversells nor deadlocks when batches name new subjects in opposite orders", async () => {
  const other = await ledger.start(options)
  const subjects = Array.from({ length: 40 }, (_, index) => `many_${index}`)
  const run = async ({ usage }: typeof other, order: string[]) => {
    for (let round = 0; round < 8; round++) {
      await Promise.all(order.map((subject) => usage.consume(call(subject, 10))))
    }
  }
  await Promise.all([run(ledger, subjects), run(other, subjects.toReversed())])

  expect(new Set(await Promise.all(subjects.map((each) => logged(ledger.usage, each))))).toEqual(
    new Set([100]),
  )
  expect([...ledger.warnings, ...other.warnings]).toEqual([])
})
