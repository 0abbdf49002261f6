import { expect, it } from "vitest"
import { Flusher } from "../ingest/flusher"
import { encodeLines } from "../ingest/journal-format"
import { decodeChunks } from "../ingest/journal-reader"
import { Batcher } from "../quotas/batcher"
import { BATCH_BYTES, bytesOf, eventBytes, inPieces, QUEUE_BYTES } from "./memory"

// The events share their texts, so they weigh much and take little.
const small = {
  key: `uev_${"0".repeat(64)}`,
  ...{ meter: "m", subject: "s", quantity: 1, occurredAt: 1, acceptedAt: 1 },
  ...{ source: "", properties: "", metadata: "" },
}
const large = { ...small, metadata: JSON.stringify({ note: "’".repeat(16_000) }) }
const FIT = Math.floor(QUEUE_BYTES / eventBytes(large))

function flusherThat(write) {
  const segment = { name: "", sealedAt: 0, bytes: 0, unflushedCalls: 0 }
  return new Flusher({
    options: { batchSize: 1e6, flushIntervalMs: 60_000, maxBufferedEvents: 1e6 },
    journal: { append: () => segment, release: () => {} },
    ...{ journalsOnlyInOutage: false, isDown: () => false, onError: () => {} },
    write,
  })
}

it("bounds the buffer, those who wait for room, and each batch in bytes", async () => {
  const batches: number[] = []
  const flusher = flusherThat(async (events) => {
    batches.push(bytesOf(events))
    return events.map(() => "written")
  })
  const calls = Array.from({ length: 3 * FIT }, async () => flusher.submit([large], false))
  expect(flusher.buffer.size).toBe(FIT)
  expect(flusher.waiting.events).toBeLessThanOrEqual(FIT)

  const refused = (await Promise.allSettled(calls)).filter((call) => call.status === "rejected")
  await flusher.flush()
  expect(refused.length).toBeGreaterThanOrEqual(FIT)
  expect(refused[0].reason).toMatchObject({ type: "unavailable" })
  expect(batches.reduce((sum, bytes) => sum + bytes)).toBe((3 * FIT - refused.length) * eventBytes(large))
  expect(Math.max(...batches)).toBeLessThan(BATCH_BYTES + eventBytes(large))
  expect(flusher.buffer.bytes).toBe(0)
})

it("sends a huge call in pieces, unless its caller waits for one commit", async () => {
  const sizes: number[] = []
  const flusher = flusherThat(async (events) => {
    sizes.push(events.length)
    return events.map(() => "written")
  })
  const events = Array(3_000).fill(large)
  expect(await flusher.submit(events, true)).toHaveLength(3_000)
  void flusher.submit(events, false)
  await flusher.flush()
  expect(sizes).toEqual([3_000, ...inPieces(events).map((piece) => piece.length)])
  expect(inPieces(events).flat()).toHaveLength(3_000)
  expect(sizes.length).toBeGreaterThan(10)
})

it("bounds what waits for a batcher, and takes calls again once they are answered", async () => {
  const batcher = new Batcher<number, number>(async (requests) => requests.map(() => requests.length))
  const calls = await Promise.allSettled(
    Array.from({ length: 9 }, async () => batcher.ask(0, QUEUE_BYTES / 2)),
  )
  expect(calls.map((call) => (call.status === "fulfilled" ? call.value : call.reason.type))).toEqual([
    ...[1, 1],
    ...Array(7).fill("unavailable"),
  ])
  expect(await batcher.ask(0)).toBe(1)
})

it("reads a journal that is cut inside lines and characters, and skips a damaged stretch of any length", async () => {
  const line = Buffer.from(encodeLines([{ ...small, subject: "é’😀" }]))
  const bytes = [...line].map((byte) => Buffer.of(byte))
  const zeros = Array(3).fill(Buffer.alloc(1024 * 1024))
  const read = await Array.fromAsync(decodeChunks([...bytes, ...zeros, line, ...bytes, line.subarray(0, 9)]))
  expect(read.flatMap(({ events }) => events.map(({ subject }) => subject))).toEqual(["é’😀", "é’😀"])
  expect(read.reduce((sum, { damagedLines }) => sum + damagedLines, 0)).toBe(1)
})
