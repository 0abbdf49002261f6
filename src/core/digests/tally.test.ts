import { createHash } from "node:crypto"
import { describe, expect, it } from "vitest"
import { leafOf, Tally } from "./tally"

const key = (number) => `uev_${String(number).padStart(64, "0")}`
const event = (number, occurredAt, quantity, properties = null) => ({
  key: key(number),
  occurredAt,
  quantity,
  source: null,
  properties,
})
const sha = (...parts) => createHash("sha256").update(Buffer.concat(parts)).digest()

function tally(by, events) {
  const counted = new Tally(by)
  for (const one of events) counted.add(one)
  return counted.finish()
}

describe("Tally", () => {
  it("hashes leaves into minutes, hours and the root", () => {
    const events = [0, 59_999, 60_000, 3_599_999, 3_600_000].map((at, index) => event(index, at, 1))
    const [a, b, c, d, e] = events.map(leafOf)
    const root = sha(sha(sha(a, Buffer.from("\n"), b), sha(c), sha(d)), sha(sha(e)))
    expect(tally({ aggregation: "sum" }, events).root).toBe(root.toString("hex"))
    expect(tally({ aggregation: "sum" }, [])).toMatchObject({ root: sha().toString("hex"), total: 0n })
  })

  const events = [
    event(1, 10, -7, { user: 1 }),
    event(2, 10, -3, { user: "1" }),
    event(3, 20, -5, { user: null }),
    event(4, 30, -90, { user: "gone", correction_of: key(5) }),
    event(5, 30, 90, { user: "gone" }),
    event(6, 40, 80, { user: 1 }),
    event(7, 40, -80, { user: 1, correction_of: key(6) }),
  ]

  it.each([
    [{ aggregation: "sum" }, -15n],
    [{ aggregation: "max" }, -3n],
    [{ aggregation: "latest" }, -5n],
    [{ aggregation: "unique", property: "user" }, 2n],
    [{ aggregation: "unique", property: "constructor" }, 0n],
  ])("totals %j with corrections on either side of their events", (by, total) => {
    expect(tally(by, events)).toMatchObject({ total, eventCount: 7, firstOccurredAt: 10, lastOccurredAt: 40 })
  })
})
