import { describe, expect, test, vi } from "vitest"
import { useLedger } from "./harness"

const always = { from: "1970-01-01T00:00:00Z", to: "2100-01-01T00:00:00Z" }
const occurredAt = "2026-03-01T10:00:00Z"

describe("recording", () => {
  const ledger = useLedger({
    meters: { seats: { aggregation: "max" }, users: { aggregation: "unique", property: "user" } },
    billing: { currency: "usd", rates: [{ meter: "tokens", where: { model: "large" }, unitAmount: 2 }] },
    plans: { pro: { currency: "usd" } },
  })
  const read = (subject, meter = "api") => ledger.usage.aggregate({ meter, subject, ...always })
  const list = async (subject, meter = "api") =>
    (await ledger.usage.listEvents({ meter, subject, ...always })).events

  test("100,000 calls in a loop count 100,000", async () => {
    let last
    for (let call = 0; call < 100_000; call++)
      last = await ledger.usage.record({ meter: "api", subject: "loop", quantity: 1 })
    expect(last).toMatchObject({
      statuses: ["queued"],
      accepted: 1,
      deduplicated: 0,
      written: null,
      retrySafe: false,
    })
    expect(await read("loop")).toMatchObject({ total: 100_000, eventCount: 100_000 })
  })

  test("snake_case fields keep their meaning", async () => {
    const event = {
      meter: "api",
      subject: "snake",
      quantity: 2,
      idempotency_key: "k",
      occurred_at: occurredAt,
    }
    await ledger.usage.record(event as never)
    await ledger.usage.record(event as never)
    expect(await read("snake")).toMatchObject({ total: 2, firstOccurredAt: "2026-03-01T10:00:00.000Z" })
  })

  test("the caller may reuse its objects, even before the call returns", async () => {
    const event = { meter: "api", subject: "reuse", quantity: 1, properties: { n: 0 } }
    const calls = [1, 2, 3].map((n) => {
      event.properties.n = n
      return ledger.usage.record(event)
    })
    await Promise.all(calls)
    expect((await list("reuse")).map(({ properties }) => properties!.n).sort()).toEqual([1, 2, 3])
  })

  test.each([{ properties: { note: "\0" } }, { occurredAt: "2026-02-30T00:00:00Z" }])(
    "one bad event, %j, refuses its whole call and harms no other",
    async (bad) => {
      const good = { meter: "api", subject: Object.keys(bad)[0], quantity: 1 }
      await expect(ledger.usage.record([good, { ...good, ...bad }])).rejects.toMatchObject({
        type: "invalid_data",
        message: expect.stringContaining(`events[1].${good.subject}: `),
      })
      await ledger.usage.record({ ...good, quantity: 5 })
      expect((await read(good.subject)).total).toBe(5)
    },
  )

  test("a call past maxEventsPerCall is refused, and an empty one is fine", async () => {
    await expect(ledger.usage.record(Array(10_001).fill({}))).rejects.toMatchObject({ type: "too_large" })
    expect(await ledger.usage.record([], { wait: true })).toMatchObject({ keys: [], accepted: 0, written: 0 })
  })

  test("each event gets its own status, and the first write wins", async () => {
    const event = (idempotencyKey, quantity) => ({
      meter: "api",
      subject: "statuses",
      quantity,
      idempotencyKey,
    })
    const first = await ledger.usage.record([event("a", 1), event("a", 1), event("a", 2)], { wait: true })
    expect(first).toMatchObject({
      statuses: ["written", "duplicate", "conflict"],
      accepted: 1,
      deduplicated: 2,
      written: 1,
    })
    const second = await ledger.usage.record([event("a", 9), event("a", 1), event("b", 4)], { wait: true })
    expect(second.statuses).toEqual(["conflict", "duplicate", "written"])
    expect((await read("statuses")).total).toBe(5)
  })

  test("a conflict that only the flush can find is logged and listed, once", async () => {
    const event = { meter: "api", subject: "conflict", quantity: 1, idempotencyKey: "k" }
    await ledger.usage.record(event, { wait: true })
    for (let retry = 0; retry < 2; retry++) {
      expect((await ledger.usage.record({ ...event, properties: { other: true } })).statuses).toEqual([
        "queued",
      ])
      await ledger.usage.flush()
    }
    const conflicts = (await ledger.usage.getStatus()).conflicts!.filter(
      ({ subject }) => subject === "conflict",
    )
    expect(conflicts).toMatchObject([{ event: { properties: { other: true } } }])
    expect(ledger.warnings.join()).toContain(conflicts[0].event.key)
  })

  test("a retry keeps the first metadata, and metadata is outside the digest", async () => {
    const event = { meter: "api", subject: "metadata", quantity: 1, occurredAt }
    await ledger.usage.record(
      [
        { ...event, metadata: { try: 1 } },
        { ...event, quantity: 2 },
      ],
      { wait: true },
    )
    const before = await read("metadata")
    await ledger.usage.record(
      [
        { ...event, metadata: { try: 2 } },
        { ...event, quantity: 2, metadata: { try: 2 } },
      ],
      { wait: true },
    )
    expect(
      (await list("metadata")).sort((a, b) => a.quantity - b.quantity).map(({ metadata }) => metadata),
    ).toEqual([{ try: 1 }, null])
    expect((await read("metadata")).digest).toBe(before.digest)
  })

  test("text stays text", async () => {
    for (const text of [
      "NULL",
      `'); drop table usage_log; --`,
      'a"b\\c,{d}',
      "$1 ? :x",
      "\\x00",
      "__proto__",
      "zażółć 😀",
      "a\u2028b",
    ]) {
      const event = {
        meter: text,
        subject: text,
        source: text,
        quantity: 1,
        properties: { [text]: `${text}\n\t` },
        metadata: { [text]: text },
      }
      await ledger.usage.record(event)
      const { events } = await ledger.usage.listEvents({
        meter: text,
        ...always,
        properties: event.properties,
      })
      expect(events).toMatchObject([event])
    }
  })

  test("two processes that write the same keys in opposite orders count each once", async () => {
    const other = await ledger.start()
    const events = Array.from({ length: 2_000 }, (_, n) => ({
      meter: `race${n % 3}`,
      subject: `race${n % 500}`,
      quantity: 1,
      idempotencyKey: `${n}`,
    }))
    const results = await Promise.all([
      ledger.usage.record(events, { wait: true }),
      other.usage.record(events.toReversed(), { wait: true }),
    ])
    expect(results[0].written! + results[1].written!).toBe(2_000)
    expect((await read(undefined, "race0")).total).toBe(667)
  })

  test("a flush starts by itself: at batchSize, at flushIntervalMs, and at once in immediate mode", async () => {
    const event = (subject) => ({ meter: "api", subject, quantity: 1 })
    const bySize = await ledger.start({ batchSize: 3, flushIntervalMs: 600_000 })
    await bySize.usage.record([event("size"), event("size")])
    expect((await read("size")).total).toBe(0)
    await bySize.usage.record(event("size"))
    await (await ledger.start({ flushIntervalMs: 50 })).usage.record(event("time"))
    await vi.waitFor(
      async () => expect([(await read("size")).total, (await read("time")).total]).toEqual([3, 1]),
      20_000,
    )
    const immediate = await ledger.start({ flushMode: "immediate" })
    expect(await immediate.usage.record(event("now"))).toMatchObject({ statuses: ["written"], written: 1 })
  })

  describe("corrections", () => {
    const recorded = async (event) =>
      (await ledger.usage.record({ meter: "api", occurredAt, ...event })).keys[0]

    test("take back no more than the original, once each, with its properties and instant", async () => {
      const key = await recorded({ subject: "fix", quantity: 10, properties: { model: "large" } })
      const before = await read("fix")
      expect(await ledger.usage.correct({ key, quantity: 3 })).toMatchObject({
        status: "written",
        quantity: -3,
        remaining: 7,
      })
      expect(await ledger.usage.correct({ key, quantity: 3 })).toMatchObject({
        status: "duplicate",
        remaining: 7,
      })
      await expect(ledger.usage.correct({ key, quantity: 8 })).rejects.toThrow("only 7")
      const rest = await ledger.usage.correct({ key })
      expect(rest).toMatchObject({ quantity: -7, remaining: 0 })
      expect(await ledger.usage.correct({ key })).toMatchObject({ status: "duplicate" })
      await expect(ledger.usage.correct({ key, idempotencyKey: "more" })).rejects.toThrow(
        "already taken back",
      )
      await expect(ledger.usage.correct({ key: rest.key })).rejects.toThrow("itself a correction")

      const after = await read("fix")
      expect(after).toMatchObject({ total: 0, eventCount: 3, lastOccurredAt: before.lastOccurredAt })
      expect(after.digest).not.toBe(before.digest)
      expect((await list("fix")).find((event) => event.key === rest.key)!.properties).toEqual({
        model: "large",
        correction_of: key,
      })
    })

    test("racing in two processes stop at the original", async () => {
      const other = await ledger.start()
      const key = await recorded({ subject: "racing", quantity: 10 })
      await ledger.usage.flush()
      const attempts = Array.from({ length: 10 }, (_, n) =>
        (n % 2 ? ledger : other).usage.correct({ key, quantity: 3, idempotencyKey: `${n}` }),
      )
      await Promise.allSettled(attempts)
      expect((await read("racing")).total).toBe(1)
    })

    test("count one written by hand", async () => {
      const key = await recorded({ subject: "hand", quantity: 10 })
      await recorded({ subject: "hand", quantity: -4, properties: { correction_of: key } })
      expect((await ledger.usage.correct({ key })).quantity).toBe(-6)
    })

    test("by hand are refused without an instant, or with the original named in a nested property", async () => {
      const key = await recorded({ subject: "undated", quantity: 10 })
      const properties = { correction_of: key }
      await expect(
        recorded({ subject: "undated", quantity: -10, properties, occurredAt: undefined }),
      ).rejects.toThrow("events[0].occurredAt")
      await expect(
        recorded({ key, meter: "seats", subject: "undated", quantity: -1, properties: { properties } }),
      ).rejects.toThrow("not a sum")
    })

    test("by hand are refused unless they name an event of the same meter, subject and instant", async () => {
      const key = await recorded({ subject: "astray", quantity: 10 })
      const correction = { subject: "astray", quantity: -10, properties: { correction_of: key } }
      for (const [field, value] of [
        ["occurredAt", "2025-01-01T00:00:00Z"],
        ["subject", "someone else"],
        ["meter", "other"],
      ]) {
        await expect(recorded({ ...correction, [field]: value })).rejects.toThrow(
          `events[0].${field}: must be`,
        )
      }
      await expect(
        recorded({ ...correction, properties: { correction_of: `uev_${"0".repeat(64)}` } }),
      ).rejects.toThrow("events[0].properties: correction_of")
      expect((await read("astray")).total).toBe(10)

      const original = { meter: "api", subject: "together", quantity: 5, occurredAt: "2025-01-01T00:00:00Z" }
      const given = `uev_${"1".repeat(64)}`
      const both = [
        { ...original, key: given },
        { ...original, quantity: -2, properties: { correction_of: given } },
      ]
      expect((await ledger.usage.record(both, { wait: true })).written).toBe(2)
    })

    test("are whole, and void the original, on a meter that is not a sum", async () => {
      await recorded({ meter: "seats", subject: "void", quantity: 5 })
      const key = await recorded({ meter: "seats", subject: "void", quantity: 50 })
      await expect(ledger.usage.correct({ key, quantity: 1 })).rejects.toThrow("taken back whole")
      await ledger.usage.correct({ key })
      expect(await read("void", "seats")).toMatchObject({ aggregation: "max", total: 5, eventCount: 3 })
    })

    test("by hand are refused where they could not be priced rightly", async () => {
      const overrides = { rates: [{ meter: "api", where: { tier: 1 }, unitAmount: 1 }] }
      await ledger.usage.subscribe({ subject: "own-prices", plan: "pro", overrides })
      for (const event of [{ meter: "seats" }, { meter: "tokens" }, { subject: "own-prices" }]) {
        await expect(recorded({ subject: "negative", quantity: -1, ...event })).rejects.toThrow(
          /^events\[0\]\..*correct\(/,
        )
      }
      await recorded({ meter: "tokens", subject: "negative", quantity: -1, properties: { model: "small" } })
      expect((await read("negative", "tokens")).total).toBe(-1)
    })

    test("of an unknown key are refused", async () => {
      await expect(ledger.usage.correct({ key: `uev_${"0".repeat(64)}` })).rejects.toMatchObject({
        type: "not_found",
      })
    })
  })

  test("a unique meter refuses an event without its property", async () => {
    await expect(ledger.usage.record({ meter: "users", subject: "u", quantity: 1 })).rejects.toThrow(
      'must hold "user"',
    )
  })
})

describe("a large flush", () => {
  const ledger = useLedger()

  test("counts each event once when one of its connections fails and the other commits", async () => {
    await ledger.sql(`create sequence attempts;
      create function fail_once() returns trigger language plpgsql as $$ begin
        if nextval('attempts') = 1 then raise exception 'injected' using errcode = 'serialization_failure'; end if;
        return null;
      end $$;
      create trigger fail_once after insert on usage_log execute function fail_once()`)
    const events = Array.from({ length: 2_000 }, (_, n) => ({
      meter: "api",
      subject: `s${n % 10}`,
      quantity: 1,
    }))
    await ledger.usage.record(events)
    await vi.waitFor(async () => expect((await ledger.usage.getStatus()).buffer.events).toBe(0), 20_000)
    expect((await ledger.usage.getStatus()).counts).toMatchObject({ written: 2_000, duplicates: 1_000 })
    expect((await ledger.usage.aggregate({ meter: "api", ...always })).total).toBe(2_000)

    // A caller that waits is told of the failure, so none of its events may be left behind.
    await ledger.sql("alter sequence attempts restart")
    await expect(ledger.usage.record(events, { wait: true })).rejects.toMatchObject({ type: "unavailable" })
    expect((await ledger.usage.aggregate({ meter: "api", ...always })).total).toBe(2_000)
  })
})
