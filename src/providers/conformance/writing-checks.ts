import assert from "node:assert/strict"
import { DAY_MS } from "../../core/time"
import { at, check, same } from "./scenario"

export const WRITING_CHECKS = [
  check("gives back an event as it was recorded", async (s) => {
    const event = {
      subject: `${s.subject} it's \\ "😀"`,
      quantity: -Number.MAX_SAFE_INTEGER,
      occurredAt: at(123),
      source: "tab\\t",
      properties: { model: "small", big: 1e21, nested: { b: [1, "\n"], a: null }, "": "\\N" },
      metadata: { note: "line\nbreak ' \\ 😀" },
    }
    const { keys } = await s.record([{ ...event, idempotencyKey: "one" }])
    const [{ recordedAt, ...stored }] = await s.events({ subject: event.subject })
    same(stored, { ...event, meter: "sum", key: keys[0] })
    assert.ok(Date.parse(recordedAt) > Date.parse(event.occurredAt))
    same(await s.events({ subject: event.subject, idempotencyKey: "one" }), [{ ...stored, recordedAt }])
  }),

  check("keeps the first write of a key, also against a retry in another month", async (s) => {
    const first = { idempotencyKey: "one", quantity: 5, occurredAt: at(100 * DAY_MS), metadata: { try: 1 } }
    same((await s.record([first])).statuses, ["written"])
    const before = await s.events()
    const retries = [
      [{ occurredAt: at(0), metadata: { try: 2 } }, "duplicate"],
      [{ occurredAt: at(200 * DAY_MS) }, "duplicate"],
      [{ quantity: 6 }, "conflict"],
      [{ properties: { model: "large" } }, "conflict"],
    ] as const
    for (const [change, status] of retries) {
      same((await s.record([{ ...first, ...change }], s.other)).statuses, [status])
    }
    same(await s.events(), before)
    same((await s.aggregate()).total, 5)
  }),

  check("answers for each event of a batch that is partly known", async (s) => {
    await s.record([{ idempotencyKey: "b" }, { idempotencyKey: "d" }])
    const batch = ["a", "b", "c", "d"].map((idempotencyKey) => ({
      idempotencyKey,
      quantity: idempotencyKey === "d" ? 2 : 1,
    }))
    same((await s.record(batch, s.other)).statuses, ["written", "duplicate", "written", "conflict"])
    same((await s.aggregate()).total, 4)
  }),

  check("has one winner when two processes write a key at once", async (s) => {
    let total = 0
    for (let round = 0; round < 5; round++) {
      const results = await Promise.all(
        [s.usage, s.other].map((by, index) =>
          s.record(
            [{ idempotencyKey: `race-${round}`, quantity: 10 ** index, occurredAt: at(index * 40 * DAY_MS) }],
            by,
          ),
        ),
      )
      const statuses = results.flatMap((result) => result.statuses)
      same(statuses.toSorted(), ["conflict", "written"])
      total += 10 ** statuses.indexOf("written")
    }
    const snapshot = await s.aggregate()
    same([snapshot.total, snapshot.eventCount], [total, 5])
  }),

  check("takes a full batch that spans years, and its retry", async (s) => {
    const batch = Array.from({ length: 10_000 }, (_, index) => ({
      occurredAt: at(-index * 0.01 * DAY_MS - (index % 50) * 30 * DAY_MS),
    }))
    const keyed = batch.map((event, index) => ({ ...event, idempotencyKey: `${index}` }))
    same((await s.record(keyed)).written, 10_000)
    same((await s.record(keyed, s.other)).written, 0)
    same((await s.aggregate({ from: "2000-01-01T00:00:00Z" })).total, 10_000)
  }),

  check("never takes back more than an event", async (s) => {
    const [key] = (await s.record([{ quantity: 10 }])).keys
    same((await s.usage.correct({ key, quantity: 4, idempotencyKey: "a" })).remaining, 6)
    same((await s.other.correct({ key, quantity: 4, idempotencyKey: "a" })).status, "duplicate")
    await assert.rejects(s.other.correct({ key, quantity: 7, idempotencyKey: "b" }), /only 6/)
    same((await s.aggregate()).total, 6)
  }),
]
