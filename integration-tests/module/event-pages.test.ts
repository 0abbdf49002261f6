import { expect, it } from "vitest"
import { ALL_TIME } from "../support/routes"
import { useLedger } from "./harness"

const ledger = useLedger()

async function pageLengths(query: object) {
  const [lengths, keys]: [number[], Set<string>] = [[], new Set()]
  let cursor: string | null = null
  do {
    const page = await ledger.usage.listEvents({ meter: "", ...ALL_TIME, ...query, cursor })
    lengths.push(page.events.length)
    for (const { key } of page.events) keys.add(key)
    cursor = page.nextCursor
  } while (cursor)
  expect(keys.size).toBe(lengths.reduce((sum, length) => sum + length))
  return lengths
}

it("fills a page of small events up to its limit", async () => {
  const event = { meter: "small", subject: "a", quantity: 1 }
  await ledger.usage.record(Array(3_000).fill(event))

  expect(await pageLengths({ meter: "small", limit: 2_000 })).toEqual([2_000, 1_000])
  expect(await pageLengths({ meter: "small", limit: 3_000 })).toEqual([3_000])
})

it("ends a page at 4 MiB of properties and metadata, also when it looks for an idempotency key", async () => {
  const metadata = { text: "é".repeat(8_000) }
  await ledger.usage.record(
    Array.from({ length: 300 }, (_, index) => ({
      meter: "large",
      subject: `s${index}`,
      quantity: 1,
      idempotencyKey: "shared",
      metadata,
    })),
  )

  expect(await pageLengths({ meter: "large", limit: 10_000 })).toEqual([261, 39])
  expect(await pageLengths({ meter: "large", limit: 10_000, idempotencyKey: "shared" })).toEqual([261, 39])
})
