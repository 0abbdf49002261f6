import { expect, it } from "vitest"
import { ALL_TIME } from "../support/routes"
import { useLedger } from "./harness"

const rates = [
  { meter: "tokens", where: { model: "large" }, unitAmount: 10 },
  { meter: "tokens", unitAmount: 1 },
]
const ledger = useLedger({ billing: { currency: "usd", rates }, meters: { seats: { aggregation: "max" } } })

const occurredAt = "2026-03-01T10:00:00Z"
let keys = 0
const newKey = () => `uev_${String(++keys).padStart(64, "0")}`

async function originalAndCorrection(meter: string, subject: string) {
  const original = { key: newKey(), meter, subject, quantity: 10, occurredAt }
  await ledger.usage.record(original)
  return { ...original, key: newKey(), quantity: -10, properties: { correction_of: original.key } }
}
const totalOf = async (meter: string, subject: string) =>
  (await ledger.usage.aggregate({ meter, subject, ...ALL_TIME })).total

it.each(["tokens", "seats"])(
  "checks a correction on %s against its original, key or no key",
  async (meter) => {
    const correction = await originalAndCorrection(meter, "checked")
    const wrong: [object, string][] = [
      [{ properties: { correction_of: newKey() } }, "properties: correction_of names no event"],
      [{ subject: "other" }, "subject: must be that of the event"],
      [{ occurredAt: "2026-03-02T10:00:00Z" }, "occurredAt: must be that of the event"],
      [{ quantity: 0, subject: "other" }, "subject: must be that of the event"],
    ]
    for (const [change, message] of wrong) {
      await expect(ledger.usage.record({ ...correction, ...change })).rejects.toThrow(`events[0].${message}`)
    }
    expect(await totalOf(meter, "checked")).toBe(10)

    await ledger.usage.record(correction)

    expect(await totalOf(meter, "checked")).toBe(0)
  },
)

it("wants the priced properties unless a correction has exactly its original's", async () => {
  const correction = await originalAndCorrection("tokens", "priced")

  for (const change of [
    { properties: { correction_of: "a ticket" } },
    { properties: { correction_of: correction.key } },
    { properties: { ...correction.properties, region: "eu" } },
    { quantity: -11 },
  ]) {
    await expect(ledger.usage.record({ ...correction, ...change })).rejects.toThrow('priced by "model"')
  }
})

it.each([
  ["tokens", -10],
  ["seats", 0],
])("settles no correction on %s", async (meter, quantity) => {
  const correction = { ...(await originalAndCorrection(meter, "settled")), quantity }
  const { reservationId } = await ledger.usage.reserve({ meter: "tokens", subject: "settled", quantity: 1 })

  await expect(
    ledger.usage.settle({ reservationId: reservationId!, events: [correction] }),
  ).rejects.toMatchObject({
    type: "invalid_data",
  })
  expect(await totalOf(meter, "settled")).toBe(10)
})
