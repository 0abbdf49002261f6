import { expect, test } from "vitest"
import { useLedger } from "./harness"

const ledger = useLedger()
const march = { from: "2026-03-01T00:00:00Z", to: "2026-04-01T00:00:00Z" }
const occurredAt = "2026-03-01T10:00:00Z"

test.each([
  [{ subject: "" }, "subject: must not be blank"],
  [{ subject: null }, "subject: must be a string"],
  [{ to: march.from }, "to: must be after from"],
  [{ from: march.to, to: march.from }, "to: must be after from"],
  [{ from: "2026-03-01" }, "from: must be an RFC 3339 instant"],
  [{ properties: { model: undefined } }, '"model" must be a string'],
  [{ customer: "a" }, "customer: is not a known field"],
])("a read with %j is refused, not answered with a number", async (fields, message) => {
  for (const read of ["aggregate", "listEvents", "breakdown"]) {
    await expect(ledger.usage[read]({ meter: "api", ...march, ...fields })).rejects.toThrow(message)
  }
})

test("what is absent is null, and names are trimmed on read as on write", async () => {
  expect(await ledger.usage.aggregate({ meter: "unknown", subject: "nobody", ...march })).toMatchObject({
    total: 0,
    eventCount: 0,
    properties: null,
    firstOccurredAt: null,
  })
  await ledger.usage.record({ meter: "trim ", subject: " a", quantity: 1, occurredAt })
  expect(await ledger.usage.aggregate({ meter: " trim", subject: "a ", ...march })).toMatchObject({
    subject: "a",
    total: 1,
  })
})

test("quantities that overflow 64 bits are stored, and their total is refused, never rounded", async () => {
  const event = { meter: "huge", subject: "a", quantity: Number.MAX_SAFE_INTEGER, occurredAt }
  const events = Array.from({ length: 1_025 }, (_, n) => ({ ...event, idempotencyKey: `${n}` }))
  expect((await ledger.usage.record(events, { wait: true })).written).toBe(1_025)
  const exact = `${1_025n * BigInt(Number.MAX_SAFE_INTEGER)}`
  await expect(ledger.usage.aggregate({ meter: "huge", ...march })).rejects.toThrow(`${exact}, beyond 2^53`)
  await expect(ledger.usage.breakdown({ meter: "huge", ...march })).rejects.toThrow(`${exact}, beyond 2^53`)
})

test("events are found by idempotency key, for one subject or all", async () => {
  const event = { meter: "search", quantity: 1, occurredAt, idempotencyKey: "req_1" }
  await ledger.usage.record([
    { ...event, subject: "a" },
    { ...event, subject: "b" },
    { ...event, subject: "a", idempotencyKey: "req_2" },
  ])
  const found = async (fields) =>
    (await ledger.usage.listEvents({ meter: "search", ...march, idempotencyKey: "req_1", ...fields })).events
      .map(({ subject }) => subject)
      .sort()
  expect([await found({ subject: "a" }), await found({}), await found({ to: occurredAt })]).toEqual([
    ["a"],
    ["a", "b"],
    [],
  ])
})

test("a cursor that is not ours is refused", async () => {
  await expect(ledger.usage.listEvents({ meter: "api", ...march, cursor: "abc" })).rejects.toThrow(
    "cursor: is not",
  )
})

test("an hour's hash is cached by a read or the job, and cleared by an append", async () => {
  const record = (quantity) =>
    ledger.usage.record({ meter: "cache", subject: "a", quantity, occurredAt }, { wait: true })
  const cached = async () =>
    (
      await ledger.sql(
        "select hash is not null as cached from usage_hour where meter_id = usage_meter_id('cache')",
      )
    )[0].cached
  await record(1)
  expect(await cached()).toBe(false)
  await ledger.usage.aggregate({ meter: "cache", subject: "a", ...march })
  expect(await cached()).toBe(true)
  await record(2)
  expect(await cached()).toBe(false)
  await ledger.usage.runUpkeep()
  expect(await cached()).toBe(true)
})

test("a hash made before an append is not cached after it", async () => {
  const record = (quantity) =>
    ledger.usage.record({ meter: "stale", subject: "a", quantity, occurredAt }, { wait: true })
  await record(1)
  const [{ fresh }] = await ledger.sql(
    `select array[json_populate_record(usage_hour, '{"hash":"stale"}')]::text as fresh
     from usage_hour where meter_id = usage_meter_id('stale')`,
  )
  await record(2)
  await ledger.sql("select usage_cache_hashes($1)", [fresh])
  expect(await ledger.sql("select hash from usage_hour where meter_id = usage_meter_id('stale')")).toEqual([
    { hash: null },
  ])
})

test("rollups are checked against the log, and rebuilt from it", async () => {
  const events = [0, 1, 2].map((hour) => ({
    meter: "rollup",
    subject: "r",
    quantity: 1,
    occurredAt: `2026-03-01T0${hour}:30:00Z`,
  }))
  await ledger.usage.record(events)
  const read = async () => (await ledger.usage.aggregate({ meter: "rollup", subject: "r", ...march })).digest
  const digest = await read()
  const row = (hour) => `meter_id = usage_meter_id('rollup') and hour % 24 = ${hour}`
  await ledger.sql(`update usage_hour set total = 9 where ${row(0)}; update usage_hour set hash = sha256('') where ${row(1)};
    update usage_hour set hour = hour + 5 where ${row(2)}`)
  expect(await read()).not.toBe(digest)
  expect(await ledger.usage.checkRollups({ subject: "r" })).toMatchObject({ wrongHours: 4, repaired: false })
  expect(await ledger.usage.checkRollups({ repair: true })).toMatchObject({ wrongHours: 4, repaired: true })
  expect(await read()).toBe(digest)
  expect((await ledger.usage.checkRollups()).wrongHours).toBe(0)
})
