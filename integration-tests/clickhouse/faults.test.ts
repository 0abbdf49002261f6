import { inspect } from "node:util"
import { describe, expect, inject, onTestFinished, test } from "vitest"
import { clickHouseProvider } from "../harness/clickhouse-provider"
import { startModule } from "../harness/module"
import { createDatabase } from "../harness/postgres"
import { DAY_MS } from "../../src/core/time"
import { until } from "../support/until"
import { startGate } from "./gate"
import { forkModule, LAYOUTS, PERIOD, useClickHouse, YEAR } from "./harness"

const calls = { meter: "calls", subject: "acme" }
const call = (idempotencyKey: string, quantity = 1, more = {}) => ({
  ...calls,
  quantity,
  idempotencyKey,
  occurredAt: YEAR.from,
  ...more,
})
const wait = { wait: true } as const

describe.each(LAYOUTS)("on $name", ({ layout }) => {
  const createDatabases = useClickHouse(layout)

  async function behindGate() {
    const { ledger, clickhouse } = await createDatabases()
    const gate = await startGate(clickhouse.options.url)
    const optionsWith = (timeoutMs?: number) => ({
      providers: [clickHouseProvider({ ...clickhouse.options, url: gate.url, timeoutMs })],
      meters: { calls: { sink: "clickhouse" } },
      billing: { currency: "usd", closeDelayMs: 0, rates: [{ meter: "calls", unitAmount: 1 }] },
      flushIntervalMs: 100,
    })
    const module = await ledger.start(optionsWith())
    return {
      ...module,
      ledger,
      clickhouse,
      gate,
      options: optionsWith(),
      total: async () => (await module.usage.aggregate({ ...calls, ...YEAR })).total,
      /** Leaves an insert on its way whose process is dead. */
      async abandon(event: object) {
        const dying = forkModule(ledger.url, optionsWith(30_000))
        gate.fault = "hold"
        void dying.call("record", event, wait)
        await until("the insert is on its way", () => gate.held.length > 0, 90_000)
        await dying.kill()
        gate.fault = null
      },
      impatient: () => ledger.start(optionsWith(4_000)),
    }
  }

  test("starts while ClickHouse is down, and stores what it acknowledged once that is back", async () => {
    const { ledger, gate, options, total } = await behindGate()
    gate.fault = "down"
    const { usage } = await ledger.start(options)
    await usage.record({ ...call("other"), meter: "in-postgres", subject: "other" }, wait)
    expect((await usage.closePeriod({ subject: "other", ...PERIOD })).result.lines).toContainEqual(
      expect.objectContaining({ meter: "in-postgres", quantity: 1 }),
    )
    await usage.record([call("a", 1), call("b", 10)])
    await expect(usage.flush()).rejects.toMatchObject({ type: "unavailable" })
    gate.fault = null
    await usage.flush()
    expect(await total()).toBe(11)
  })

  test("records, reads and enforces the meters of Postgres while ClickHouse is down and its buffer is full", async () => {
    const { ledger, gate, options, total } = await behindGate()
    const billing = { ...options.billing, quotas: [{ meter: "sms", limit: 30 }] }
    const { usage } = await ledger.start({ ...options, billing, maxBufferedEvents: 4 })
    const sms = { meter: "sms", subject: "acme", quantity: 1 }
    gate.fault = "down"
    await usage.record([...["a", "b"].map((key) => call(key)), sms])
    const [aside, gated] = await Promise.all([usage.consume({ ...calls, quantity: 1 }), usage.consume(sms)])
    expect([aside.degraded, gated]).toMatchObject([true, { used: 2, degraded: false }])
    const { reservationId } = await usage.reserve({ ...sms, ttlMs: 1 })
    await usage.settle({ reservationId: reservationId!, events: [call("c"), sms] })
    await expect(usage.record([call("e"), sms])).rejects.toThrow("These events were not accepted")

    for (let sent = 0; sent < 17; sent++) await usage.record(sms)
    expect(await usage.consume(sms)).toMatchObject({ used: 21, degraded: false })
    const always = { from: new Date(0), to: new Date(Date.now() + DAY_MS) }
    expect((await usage.aggregate({ meter: "sms", ...always })).total).toBe(21)
    await expect(usage.aggregate({ ...calls, ...YEAR })).rejects.toMatchObject({ type: "unavailable" })
    expect(await usage.getStatus()).toMatchObject({ healthy: false, buffer: { events: 4, capacity: 8 } })
    gate.fault = null
    await usage.flush()
    expect(await total()).toBe(3)
  })

  test("stores nothing of a call to both sinks that fails in one", async () => {
    const { usage, gate, ledger } = await behindGate()
    await usage.record(call("first"), wait)
    gate.fault = "unanswered"
    await expect(usage.record([call("a", 1, { meter: "sms" }), call("b")], wait)).rejects.toThrow()
    expect(await ledger.sql("select from usage_log")).toEqual([])
  })

  test("locks no subject while it waits for a ClickHouse that has already failed", async () => {
    const { usage, gate, ledger } = await behindGate()
    await usage.record(call("first"), wait)
    gate.fault = "down"
    await expect(usage.record(call("a"), wait)).rejects.toThrow()
    gate.fault = "silent"
    const waiting = usage.record([call("a"), call("b", 1, { meter: "sms" })], wait)
    await until("ClickHouse is asked", () => gate.held.length > 0)
    expect(await ledger.sql("select from usage_subject for update nowait")).toHaveLength(1)
    gate.fault = null
    await gate.release()
    expect((await waiting).written).toBe(2)
  })

  test("counts once an insert that went in but was never answered", async () => {
    const { usage, gate, total, clickhouse } = await behindGate()
    gate.fault = "unanswered"
    await usage.record([call("a", 1), call("b", 10)])
    await expect(usage.flush()).rejects.toMatchObject({ type: "unavailable" })
    gate.fault = null
    expect(await total()).toBe(11)
    expect((await clickhouse.query("SELECT key FROM usage_events")).length).toBeGreaterThanOrEqual(4)
  })

  test("an insert that timed out changes neither a winner nor a closed period when it lands", async () => {
    const { usage, gate, total, impatient, clickhouse } = await behindGate()
    await usage.record(call("first"), wait)
    const other = await impatient()
    await other.usage.record(call("first"), wait)
    gate.fault = "hold"
    await expect(other.usage.record([call("a", 10), call("b", 100)], wait)).rejects.toMatchObject({
      type: "unavailable",
    })
    expect(gate.held).not.toEqual([])
    gate.fault = null

    expect((await usage.record(call("a", 1000), wait)).statuses).toEqual(["written"])
    const { result } = await usage.closePeriod({ subject: "acme", ...PERIOD })
    await gate.release()
    expect(await clickhouse.query("SELECT 1 FROM usage_events WHERE quantity = 10")).not.toEqual([])
    expect([result.total, await total()]).toEqual([1001, 1001])
    expect(await usage.verifyPeriod(result.periodId)).toMatchObject({ matches: true, intact: true })
  })

  test("an insert whose process was killed does not outlast an erasure or a cleared history", async () => {
    const { usage, gate, total, abandon, ledger, clickhouse } = await behindGate()
    await usage.record(call("first"), wait)
    await abandon([call("a", 10), call("b", 10, { subject: "shy", metadata: { ip: "192.0.2.1" } })])
    await usage.eraseSubject({ subject: "acme" })
    await usage.clearHistory({ subject: "shy" })
    await usage.record(call("again", 5, { occurredAt: new Date(Date.now() + 60_000) }), wait)
    await gate.release()
    expect(await total()).toBe(0)

    await ledger.setClock(Date.now() + DAY_MS + 60_000)
    await usage.runUpkeep()
    expect(
      await clickhouse.query(
        "SELECT subject, toInt32(quantity) AS quantity, metadata FROM usage_events ORDER BY subject",
      ),
    ).toEqual([
      { subject: "acme", quantity: 5, metadata: "" },
      { subject: "shy", quantity: 10, metadata: "" },
    ])
    expect(await clickhouse.query("SELECT 1 FROM usage_keys WHERE subject = 'acme'")).toHaveLength(1)
    expect(await ledger.sql("select from usage_sink_deletion")).toEqual([])
  })

  test("an erasure whose transaction fails deletes nothing", async () => {
    const { usage, ledger, total } = await behindGate()
    await usage.record(call("a", 10), wait)
    await ledger.sql("alter table usage_subject add constraint named check (name is not null)")
    await expect(usage.eraseSubject({ subject: "acme" })).rejects.toThrow()
    expect(await total()).toBe(10)
  })

  test("a slow deletion holds up no append, and nothing reads what it is about to remove", async () => {
    const { usage, ledger, options, gate } = await behindGate()
    const other = (await ledger.start(options)).usage
    const { keys } = await usage.record(call("a", 10), wait)
    gate.fault = "hold"
    const erasing = usage.eraseSubject({ subject: "acme" })
    await until("the deletion is on its way", () => gate.held.length > 0, 60_000)
    gate.fault = null

    const ahead = { occurredAt: new Date(Date.now() + 60_000) }
    expect((await other.record(call("b", 1, ahead), wait)).written).toBe(1)
    await expect(other.correct({ key: keys[0] })).rejects.toMatchObject({ type: "not_found" })
    expect((await other.aggregate({ ...calls, ...YEAR })).total).toBe(0)
    await gate.release()
    expect((await erasing).results).toMatchObject([{ total: 10 }])
    const always = { from: YEAR.from, to: new Date(Date.now() + DAY_MS) }
    expect((await usage.aggregate({ ...calls, ...always })).total).toBe(1)
  })

  test("clears and erases a subject that has nothing in ClickHouse while that is down", async () => {
    const { usage, gate } = await behindGate()
    await usage.record([call("a"), call("a", 1, { meter: "sms", subject: "other" })], wait)
    gate.fault = "down"
    await usage.clearHistory({ subject: "other" })
    await usage.eraseSubject({ subject: "other" })
    expect((await usage.aggregate({ meter: "sms", ...YEAR })).eventCount).toBe(0)
    await expect(usage.clearHistory({ subject: "acme" })).rejects.toMatchObject({ type: "unavailable" })
  })

  test("draws no number again after Postgres has gone back to a copy", async () => {
    const { ledger, clickhouse, providers } = await createDatabases()
    const options = { providers, sink: "clickhouse" }
    const first = await startModule(ledger.url, options)
    await first.usage.record(call("first"), wait)
    await first.stop()
    const copy = await createDatabase(inject("postgresUrl"), {
      template: new URL(ledger.url).pathname.slice(1),
    })
    onTestFinished(copy.drop)
    const original = (await ledger.start(options)).usage
    for (const key of ["a", "b", "c"]) await original.record(call(key, 10, { metadata: { key } }), wait)

    const restored = await startModule(copy.url, options)
    onTestFinished(restored.stop)
    await restored.usage.clearHistory({ subject: "acme" })
    expect(await clickhouse.query("SELECT 1 FROM usage_events WHERE metadata != ''")).toEqual([])
    for (const key of ["c", "b", "a"]) await restored.usage.record(call(key, 10), wait)
    expect((await restored.usage.aggregate({ ...calls, ...YEAR })).total).toBe(31)
  })

  test("sets no event aside for an error that a look-up of keys gives", async () => {
    const { usage, clickhouse } = await behindGate()
    await usage.record(call("first"), wait)
    await clickhouse.command("RENAME TABLE usage_keys TO aside")
    await clickhouse.command(
      "CREATE TABLE usage_keys (text String, key_end UInt64 ALIAS toUInt64(text)) ENGINE = MergeTree ORDER BY text",
    )
    await clickhouse.command("INSERT INTO usage_keys VALUES ('no number')")
    await expect(usage.record(call("a"), wait)).rejects.toThrow("is not available (CANNOT_PARSE")
    expect((await usage.listProblems()).problems).toEqual([])
  })

  test("the billing job stops at an outage, and blames no period", async () => {
    const { ledger, options, gate } = await behindGate()
    const { usage } = await ledger.start({ ...options, plans: { pro: { currency: "usd" } } })
    await usage.record(call("a", 1, { occurredAt: new Date(Date.now() - 2 * DAY_MS) }), wait)
    await usage.subscribe({
      subject: "acme",
      plan: "pro",
      interval: "day",
      anchor: new Date(Date.now() - 3 * DAY_MS),
    })
    gate.fault = "down"
    await expect(usage.runBilling()).rejects.toMatchObject({ type: "unavailable" })
    gate.fault = null
    expect((await usage.runBilling()).failed).toEqual([])
  })

  test("keeps one row in Postgres for any number of appends", async () => {
    const { usage, ledger } = await behindGate()
    for (let index = 0; index < 5; index++) await usage.record(call(`${index}`), wait)
    expect(await ledger.sql("select from usage_sink_commit")).toHaveLength(1)
  })

  test("refuses to bill from a database that lacks the events", async () => {
    const { usage, ledger, options } = await behindGate()
    await usage.record(call("a"), wait)
    const { providers } = await createDatabases()
    const misled = await ledger.start({ ...options, providers })
    await expect(misled.usage.closePeriod({ subject: "acme", ...PERIOD })).rejects.toThrow(
      /lacks their tables/,
    )
  })

  test("shows its password in no error, log line or status", async () => {
    const { ledger, gate, options } = await behindGate()
    const password = "hunter2-secret"
    const url = Object.assign(new URL(gate.url), { password }).href
    const shown: unknown[] = []
    const start = (given: object) =>
      ledger.start({ ...options, providers: [clickHouseProvider(given as never)] })

    for (const wrong of [
      { url: `${url}?x=1` },
      { url: url.replace("http", "tcp") },
      { url: url.replace("-secret", "-secret%") },
      { url, password },
    ]) {
      shown.push(await start(wrong).catch((error) => error))
      expect(shown.at(-1)).toMatchObject({
        type: "invalid_data",
        message: expect.stringMatching(/url: must be|password: is not/),
      })
    }
    const { usage, warnings } = await start({ url })
    await usage.record(call("a"))
    for (const fault of [null, "down"] as const) {
      gate.fault = fault
      shown.push(await usage.flush().catch((error) => error), await usage.getStatus())
    }
    const text = inspect([shown, warnings], { depth: null, showHidden: true })
    expect(text).toMatch(/AUTHENTICATION_FAILED[^]*ECONNRESET/)
    expect(text).not.toContain(password)
  })

  test("sets aside an event that ClickHouse refuses, and stores the rest of its batch", async () => {
    const { usage, clickhouse } = await behindGate()
    await usage.record(call("first"), wait)
    await clickhouse.command(
      `ALTER TABLE usage_events${layout ? "_local" : ""} ADD CONSTRAINT small CHECK quantity < 100`,
    )
    await usage.record([call("a", 10), call("b", 100)])
    expect((await usage.aggregate({ ...calls, ...YEAR })).total).toBe(11)
    expect((await usage.listProblems()).problems).toMatchObject([{ kind: "set_aside" }])
  })
})
