import { expect, it } from "vitest"
import { perCall } from "./billing-support"
import { useLedger } from "./harness"
import { lifeOf, on } from "./plan-life-support"

const quotas = [{ meter: "api", limit: 200_000 }]
const plans = { paid: { ...perCall(2), quotas }, free: { quotas } }
const ledger = useLedger({ plans, flushIntervalMs: 200, billing: { closeDelayMs: 400 } })

async function holding(subject: string) {
  const life = lifeOf(ledger, subject)
  await life.subscribe("04-01", "paid")
  const held = { meter: "api", subject, quantity: 100_000 }
  const { reservationId, expiresAt } = await (await life.at("04-10")).reserve(held)
  const settle = (more = {}) =>
    ledger.usage.settle({ reservationId: reservationId!, events: [{ ...held, ...more }] })
  return { life, settle, expiresAt }
}

it.each([
  ["a cancellation", (life) => life.cancel("04-10")],
  ["a downgrade", (life) => life.switchTo("04-10", "free")],
])("bills held usage on the plan that held it, after %s", async (subject, change) => {
  const { life, settle } = await holding(subject)
  await change(life)
  await life.at("2026-04-10T00:00:00.100Z")
  expect(await settle()).toMatchObject({ written: 1 })
  expect(await settle()).toMatchObject({ alreadySettled: true, written: 0 })
  expect(await life.bills("04-11")).toEqual(["04-01 04-10: usage 200000"])
})

it("adjusts the period when it has closed before the work is settled, whatever date the event claims", async () => {
  const { life, settle } = await holding("slow")
  await life.cancel("04-10")
  await life.bills("04-11")
  await settle({ occurredAt: on("04-11") })
  expect(await life.bills("04-12")).toEqual(["04-01 04-10:", "04-01 04-10 adjusted: usage 200000"])
})

it("refuses an erasure while a hold is open, changes nothing, and says when it expires", async () => {
  const { life, expiresAt } = await holding("held")
  await expect(ledger.usage.eraseSubject({ subject: "held" })).rejects.toThrow(`expires at ${expiresAt}`)
  expect((await ledger.usage.getSubject("held")).subscription).toMatchObject({ endsAt: null })
  await life.at(expiresAt!)
  expect((await ledger.usage.eraseSubject({ subject: "held" })).results).toMatchObject([{ total: 0 }])
})

it("bills a hold that was settled before the erasure is tried again", async () => {
  const { settle } = await holding("settled")
  await expect(ledger.usage.eraseSubject({ subject: "settled" })).rejects.toThrow("open reservations")
  await settle({ occurredAt: on("04-10") })
  expect((await ledger.usage.eraseSubject({ subject: "settled" })).results).toMatchObject([
    { total: 200_000 },
  ])
})
