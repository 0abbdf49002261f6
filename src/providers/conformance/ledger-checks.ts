import assert from "node:assert/strict"
import { text } from "node:stream/consumers"
import { DAY_MS, HOUR_MS } from "../../core/time"
import { at, check, same, YEAR } from "./scenario"
import type { Scenario } from "./scenario"

const close = async ({ usage, subject }: Scenario) =>
  (await usage.closePeriod({ subject, startsAt: YEAR.from, endsAt: YEAR.to })).result

export const LEDGER_CHECKS = [
  check("closes a period by its rates, and tells later events from those that it covered", async (s) => {
    await s.record([
      { quantity: 3, properties: { model: "large" } },
      { quantity: 4, properties: { model: "small" } },
      { quantity: 5, occurredAt: at(DAY_MS) },
      { quantity: 7, meter: "max" },
    ])
    const { periodId, total, lines } = await close(s)
    same([total, lines.length], [39, 3])
    assert.ok((await s.other.verifyPeriod(periodId)).matches)

    await s.record([{ quantity: 2, occurredAt: at(5 * HOUR_MS) }], s.other)
    const verification = await s.usage.verifyPeriod(periodId)
    same([verification.matches, verification.intact, verification.outstanding], [false, true, 2])
    same(
      verification.lines.flatMap((line) => line.hours),
      [{ hour: at(5 * HOUR_MS), cause: "late" }],
    )
    const evidence = (await text(await s.usage.exportEvidence(periodId))).trim().split("\n")
    same(JSON.parse(evidence[evidence.length - 1]), { type: "end", results: 1, events: 4 })

    await s.usage.runBilling()
    same(
      (await s.usage.getPeriod(periodId)).results.map((result) => result.total),
      [39, 2],
    )
  }),

  check("bills each event once when it is recorded during a close", async (s) => {
    await s.record([{}])
    const recording = (async () => {
      for (let index = 1; index <= 10; index++) await s.record([{ occurredAt: at(index) }], s.other)
    })()
    const [first] = await Promise.all([close(s), recording])
    const adjustment = await s.usage.adjustPeriod(first.periodId)
    same(first.total + (adjustment?.total ?? 0), 11)
  }),

  check("clears metadata and nothing else, and keeps a replay from bringing it back", async (s) => {
    const metadata = { ip: "192.0.2.1" }
    const neighbour = `${s.subject}-2`
    await s.record([{ metadata }, { metadata, occurredAt: at(DAY_MS) }, { metadata, subject: neighbour }])
    const { digest } = await s.aggregate()
    await s.usage.clearHistory({ subject: s.subject, before: at(DAY_MS) })
    same((await s.aggregate()).digest, digest)
    await s.record([{ metadata, occurredAt: at(1) }], s.other)
    same(
      (await s.events()).map((event) => event.metadata),
      [null, null, metadata],
    )
    same((await s.events({ subject: neighbour }))[0].metadata, metadata)
  }),

  check("erases one subject, and keeps a replay from bringing it back", async (s) => {
    const neighbour = `${s.subject}-2`
    const events = [{ idempotencyKey: "one" }, { meter: "max" }, { subject: neighbour }]
    await s.record(events)
    const { erasedAt } = await s.usage.eraseSubject({ subject: s.subject })
    same((await s.record(events, s.other)).written, 0)
    same(
      [await s.events(), await s.events({ meter: "max" }), await s.events({ idempotencyKey: "one" })],
      [[], [], []],
    )
    same((await s.aggregate({ subject: neighbour })).total, 1)

    const occurredAt = new Date(Date.parse(erasedAt) + HOUR_MS)
    const again = await s.record(["one", "two"].map((idempotencyKey) => ({ idempotencyKey, occurredAt })))
    same(again.statuses, ["duplicate", "written"], "an erased key and a new one")
  }),
]
