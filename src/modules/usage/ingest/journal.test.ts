import fs from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import * as fc from "fast-check"
import { afterEach, beforeEach, describe, expect, it, vi } from "vitest"
import { parseEvent, toKeyedEvent } from "../../../core/events/event"
import type { KeyedEvent } from "../../../core/events/event"
import { Journal } from "./journal"
import { decodeLines, encodeLines } from "./journal-format"
import { Replayer } from "./replay"

const now = Date.UTC(2025, 0, 1)
const keyed = (input: object) =>
  toKeyedEvent(parseEvent({ meter: "m", subject: "s", quantity: 1, ...input }, "event", now), 0, { now })

describe("the format", () => {
  it("gives back every event that is valid", async () => {
    const awkward = fc.constantFrom("\t", "\n", "\r", "\u007f", "\u0085", "\u2028", "\ufeff", "}", "\\", "😀")
    const text = fc.string({ unit: fc.oneof(awkward, fc.string({ unit: "binary", maxLength: 1 })) })
    const name = fc.string({ unit: "binary", minLength: 1 })
    const object = fc.dictionary(text, fc.oneof(text, fc.jsonValue()), { maxKeys: 3 })
    const input = fc.record(
      {
        meter: name,
        subject: name,
        source: text,
        quantity: fc.maxSafeInteger(),
        properties: object,
        metadata: object,
      },
      { requiredKeys: [] },
    )
    const isValid = (given: object) => {
      try {
        return Boolean(keyed(given))
      } catch {
        return false
      }
    }
    const property = fc.property(input.filter(isValid), (given) => {
      const events = [keyed(given)]
      expect(decodeLines(Buffer.from(encodeLines(events)).toString())).toEqual({ events, damagedLines: 0 })
    })
    await fc.assert(property, { seed: 1, numRuns: 1_000 })
  })

  it("reads the whole lines of a file torn at any byte, and calls none damaged", () => {
    const events = [
      keyed({ quantity: 123 }),
      keyed({ subject: "é😀", properties: { a: {} }, metadata: { b: {} } }),
    ]
    const bytes = Buffer.from(encodeLines(events))
    for (let length = 0; length < bytes.length; length++) {
      const whole = length > bytes.indexOf("\n") ? 1 : 0
      expect(decodeLines(bytes.toString("utf8", 0, length))).toEqual({
        events: events.slice(0, whole),
        damagedLines: 0,
      })
    }
  })
})

describe("a live writer beside a replay", () => {
  let directory: string
  let log: KeyedEvent[]
  const open = () => Object.assign(new Journal(directory, () => {}), { database: "0123456789abcdef" })
  const replay = (meanwhile = () => {}) => {
    const write = async (events: KeyedEvent[]) => {
      meanwhile()
      log.push(...events)
      return events.map(() => "written" as const)
    }
    return new Replayer(open(), write, () => {}).replay()
  }
  const logged = () => [...new Set(log.map(({ quantity }) => quantity))]

  beforeEach(() => {
    vi.useFakeTimers()
    directory = fs.mkdtempSync(join(tmpdir(), "usage-journal-"))
    log = []
  })
  afterEach(() => {
    vi.useRealTimers()
    fs.rmSync(directory, { recursive: true })
  })

  it("keeps a file that grew while a slow replay outlasted its seal", async () => {
    const writer = open()
    writer.append([keyed({ quantity: 1 })])
    await replay(() => {
      writer.append([keyed({ quantity: 2 })])
      vi.advanceTimersByTime(60_000)
    })
    await replay()
    expect(logged()).toEqual([1, 2])
    expect(fs.readdirSync(directory)).toEqual([])
  })

  it.each([
    ["jumps ahead", () => vi.setSystemTime(Date.now() + 60_000), 0],
    ["is set back", () => vi.advanceTimersByTime(60_000), -60_000],
  ])("does not write to a removed file when the clock %s", async (_, before, afterMs) => {
    const writer = open()
    writer.append([keyed({ quantity: 1 })])
    before()
    await replay()
    expect(fs.readdirSync(directory)).toEqual([])

    vi.setSystemTime(Date.now() + afterMs)
    expect(writer.append([keyed({ quantity: 2 })])).not.toBeNull()
    await replay()
    expect(logged()).toEqual([1, 2])
  })
})
