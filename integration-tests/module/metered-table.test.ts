import { beforeEach, describe, expect, it } from "vitest"
import { meterTable, type MeterTableInput } from "../../src/modules/usage/ingest/meter-table"
import { until } from "../support/until"
import { useLedger } from "./harness"
import { ALWAYS, clearOfMidnight, connect, logged, used } from "./quota-support"

const ledger = useLedger({ billing: { quotas: [{ meter: "calls", limit: 10 }] } })
beforeEach(clearOfMidnight)

// Through knex, as a migration goes: it takes a question mark for a binding.
const meter = (input: Partial<MeterTableInput> & { table: string }) =>
  ledger.knex.raw(meterTable({ meter: "calls", subject: "who", ...input }).up)

async function metered(table: string, columns = "who text", input = {}) {
  await ledger.sql(`create table ${table} (${columns})`)
  await meter({ table, ...input })
}

async function setAside(source: string) {
  await ledger.usage.flush()
  const { problems } = await ledger.usage.listProblems({ kind: "set_aside" })
  return problems.filter(({ reason }) => reason.startsWith(source))
}

it("counts every committed insert, in decisions at once, and nothing else", async () => {
  await metered("plain", "id int primary key, who text")
  await ledger.sql("insert into plain values (1, 'a'), (2, ' a '), (3, 'b')")
  await ledger.sql("insert into plain values (1, 'a'), (4, 'a') on conflict (id) do update set who = 'a'")
  await ledger.sql("begin; insert into plain values (5, 'a'); rollback")
  await ledger.sql("update plain set who = 'b'; delete from plain where id = 1; truncate plain")
  await ledger.sql("insert into plain values (1, 'a')")

  expect(await used(ledger.usage, "a")).toBe(4)
  expect(await logged(ledger.usage, "a")).toBe(4)
  expect(await used(ledger.usage, "a")).toBe(4)
  const { events } = await ledger.usage.listEvents({ meter: "calls", subject: "b", ...ALWAYS })
  expect(events).toMatchObject([{ quantity: 1, source: null, properties: null, metadata: null }])
})

it("feeds several meters, each on its own condition, until its down is run", async () => {
  await metered("several", "who int, cost numeric(10, 2), state text, test boolean")
  const spend = { table: "several", meter: "spend", subject: "who", quantity: "cost", where: "cost" }
  await meter(spend)
  await meter({ table: "several", meter: "live", where: { state: "it's ok?", test: null } })
  await ledger.sql(`insert into several values (7, 30, 'it''s ok?', null), (7, null, 'it''s ok?', true)`)
  await ledger.sql(`${meterTable(spend).down} insert into several values (7, 500, 'no', null)`)

  const totals = ["calls", "spend", "live"].map((name) => logged(ledger.usage, "7", name))
  expect(await Promise.all(totals)).toEqual([3, 30, 1])
})

it("sets aside a row that cannot be metered, and lets its insert through", async () => {
  await metered("odd", "who text, units text", { quantity: "units" })
  await ledger.sql(`insert into odd values ('c', '2'), ('c', '-5'), ('c', null), ('c', '1.5'), ('c', 'NaN'),
    ('c', '9007199254740992'), (null, '1'), ('', '1'), (e'c\\nd', '1'), (repeat(md5('x'), 1000), '1')`)

  expect(await used(ledger.usage, "c")).toBe(2)
  expect(await setAside("odd")).toHaveLength(9)
  expect(await logged(ledger.usage, "c")).toBe(2)
})

it("reaches thresholds", async () => {
  await metered("busy")
  await ledger.sql("insert into busy select 'd' from generate_series(1, 12)")
  await ledger.usage.flush()
  await until("they are emitted", () => ledger.emitted.length > 0)
  expect(ledger.emitted.map(({ data }) => `${data.subject} ${data.threshold}`)).toEqual(["d 80", "d 100"])
})

it("takes any name as a name", async () => {
  const hostile = `x"; drop table plain; -- $body$ $check$ ? :a \\ '%s é😀`
  const quoted = `"${hostile.replaceAll('"', '""')}"`
  await ledger.sql(`create schema ${quoted}; create table ${quoted}.${quoted} (${quoted} text, "new" int)`)
  const names = { schema: hostile, table: hostile, meter: hostile, subject: hostile }
  await meter({ ...names, quantity: "new", where: { [hostile]: hostile } })
  await ledger.sql(`insert into ${quoted}.${quoted} values ($1, 3), ('other', 4)`, [hostile])

  expect(await logged(ledger.usage, hostile, hostile)).toBe(3)
  expect(await logged(ledger.usage, "other", hostile)).toBe(0)
})

describe("a change of the table", () => {
  it("is refused in the migration when a name is wrong", async () => {
    await ledger.sql("create table typo (who text)")
    await expect(meter({ table: "typo", subject: "whom" })).rejects.toThrow("r.whom does not exist")
    await expect(meter({ table: "tpyo" })).rejects.toThrow('"tpyo" does not exist')
  })

  it("fails no insert once a column is renamed, and says what is wrong", async () => {
    await metered("renamed")
    await ledger.sql("alter table renamed rename who to customer; insert into renamed values ('e')")
    expect(await setAside("renamed")).toMatchObject([{ reason: expect.stringContaining("r.who") }])

    await ledger.sql(meterTable({ table: "renamed", meter: "calls", subject: "who" }).down)
    await meter({ table: "renamed", subject: "customer" })
    await ledger.sql("insert into renamed values ('e')")
    expect(await logged(ledger.usage, "e")).toBe(1)
  })

  it("never leaves one table feeding one meter twice, or drops a definition in silence", async () => {
    await metered("twice", "who text, units int")
    await meter({ table: "twice" })
    await expect(meter({ table: "twice", quantity: "units" })).rejects.toThrow("already feeds")
    await ledger.sql("alter table twice rename to again")
    await expect(meter({ table: "again" })).rejects.toThrow("already feeds")
    await ledger.sql("insert into again values ('f', 5)")
    expect(await logged(ledger.usage, "f")).toBe(1)
  })
})

describe("a partitioned table", () => {
  it("counts a row once, by whichever way it comes and wherever it moves", async () => {
    await ledger.sql(`create table parts (id int, part int, who text, primary key (id, part)) partition by list (part);
      create table parts_1 partition of parts for values in (1)`)
    await meter({ table: "parts" })
    await ledger.sql("create table parts_2 partition of parts for values in (2)")

    const host = await connect(ledger.url)
    await host.query("begin")
    await host.query("insert into parts values (1, 1, 'g'), (2, 2, 'g')")
    await host.query("insert into parts_2 values (3, 2, 'g')")
    await host.query("update parts set part = 3 - part")
    await host.query(
      "insert into parts values (1, 2, 'g'), (4, 1, 'g') on conflict (id, part) do update set who = 'g'",
    )
    await host.query("with a as (insert into parts values (5, 1, 'g')) insert into parts values (6, 1, 'g')")
    await host.query("savepoint s")
    await expect(host.query("insert into parts values (5, 1, 'g')")).rejects.toThrow("duplicate key")
    await host.query("rollback to s; insert into parts_1 values (7, 1, 'g'); commit")
    await host.query("insert into parts_1 values (8, 1, 'g')")

    expect(await logged(ledger.usage, "g")).toBe(8)
  })

  it("is metered whole, since a partition's own trigger would miss most inserts", async () => {
    await expect(meter({ table: "parts_1", meter: "other" })).rejects.toThrow("is a partition")
  })
})
