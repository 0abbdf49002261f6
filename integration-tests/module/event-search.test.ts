import { expect, it } from "vitest"
import { cloudEventKey } from "../../src/core/events/key"
import { useLedger } from "./harness"

const ledger = useLedger({ meters: { peak: { aggregation: "max" } } })

const quantities = async (input) =>
  (await ledger.usage.searchEvents(input)).events.map(({ quantity }) => quantity)

it("pages from the newest event to the oldest, also through events of one instant", async () => {
  const subject = "paged"
  await ledger.usage.record(
    Array.from({ length: 11 }, (_, index) => ({
      meter: "sms",
      subject,
      quantity: index,
      occurredAt: `2024-03-0${1 + (index % 3)}T00:00:00Z`,
    })),
  )
  const window = { meter: "sms", subject, from: "2024-03-01T00:00:00Z", to: "2024-04-01T00:00:00Z" }
  const keys: string[] = []
  let cursor: string | null = null
  do {
    const page = await ledger.usage.searchEvents({ ...window, limit: 2, cursor })
    keys.push(...page.events.map(({ key }) => key))
    cursor = page.nextCursor
  } while (cursor)
  expect(keys).toHaveLength(11)
  expect(keys).toEqual((await ledger.usage.listEvents(window)).events.map(({ key }) => key).toReversed())
})

it("says what corrections leave of each event", async () => {
  const subject = "corrected"
  const events = [
    ["sms", 30],
    ["sms", 8],
    ["peak", 5],
  ].map(([meter, quantity]) => ({ meter, subject, quantity }))
  const { keys } = await ledger.usage.record(events as never)
  await ledger.usage.correct({ key: keys[0], quantity: 10 })
  await ledger.usage.correct({ key: keys[0], quantity: 1 })
  await ledger.usage.correct({ key: keys[2] })
  const found = await Promise.all(keys.map((key) => ledger.usage.searchEvents({ subject, key })))
  expect(found.map(({ events }) => events[0].remaining)).toEqual([19, null, 0])
})

it("finds the events of a call's key wherever they stood in it, and only the subject's", async () => {
  const events = Array.from({ length: 700 }, (_, index) => ({
    meter: index === 699 ? "tokens" : "sms",
    subject: [350, 699].includes(index) ? "batched" : "other",
    quantity: index,
  }))
  await ledger.usage.record(events, { idempotencyKey: "call-1" })
  expect((await quantities({ subject: "batched", key: "call-1" })).toSorted()).toEqual([350, 699])
})

it("finds what settled a reservation, by its key or its id", async () => {
  const subject = "held"
  const { reservationId } = await ledger.usage.reserve({
    meter: "sms",
    subject,
    quantity: 9,
    idempotencyKey: "job-1",
  })
  const events = [
    { meter: "sms", subject, quantity: 1 },
    { meter: "tokens", subject, quantity: 2 },
  ]
  await ledger.usage.settle({ reservationId: reservationId!, events })
  for (const key of ["job-1", reservationId])
    expect((await quantities({ subject, key })).toSorted()).toEqual([1, 2])
})

it("finds a CloudEvent by its id, and by its source and id once that source is long unused", async () => {
  const subject = "cloud"
  const sent = { meter: "sms", subject, quantity: 7, source: "/old", occurredAt: "2024-01-01T00:00:00Z" }
  await ledger.usage.record({ ...sent, idempotencyKey: cloudEventKey("/old", "id 1") })
  expect(await quantities({ subject, key: "id 1" })).toEqual([7])
  await ledger.usage.record(Array.from({ length: 1_000 }, () => ({ meter: "sms", subject, quantity: 1 })))
  expect(await quantities({ subject, key: "/old id 1" })).toEqual([7])
})

it("refuses a search with both a key and a meter, or with neither", async () => {
  for (const fields of [{}, { key: "a", meter: "sms" }])
    await expect(ledger.usage.searchEvents({ subject: "any", ...fields })).rejects.toThrow(
      "either a key or a meter",
    )
})
