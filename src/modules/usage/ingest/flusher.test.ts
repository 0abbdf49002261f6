import * as fs from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import * as fc from "fast-check"
import { afterEach, beforeEach, expect, it, vi } from "vitest"
import { UsageError } from "../../../core/errors"
import type { KeyedEvent } from "../../../core/events/event"
import { Flusher } from "./flusher"
import { Journal } from "./journal"
import { decodeLines } from "./journal-format"
import type { WriteStatus } from "../log/log-writer"
import { Replayer } from "./replay"

const disk = vi.hoisted(() => ({ full: false }))
vi.mock("node:fs", async (original) => {
  const real = await original<typeof fs>()
  const writeSync = (descriptor: number, text: string) =>
    real.writeSync(descriptor, disk.full ? text.slice(0, -20) : text)
  return { ...real, writeSync }
})

// No power fails here, and thousands of syncs would take most of the time.
vi.mock("node:fs/promises", async (original) => ({
  ...(await original<typeof fs.promises>()),
  open: () => Promise.reject({ code: "ENOENT" }),
}))

const options = { batchSize: 5, flushIntervalMs: 4_000, maxBufferedEvents: 12 }
const parts = { options, journalsOnlyInOutage: false, isDown: () => false, onError: () => {} }
type SinkState = "works" | "fails" | "loses the answer"

/** One disk and one log, and the process that now runs on them. */
class World {
  readonly directory = fs.mkdtempSync(join(tmpdir(), "usage-flusher-"))
  readonly log = new Set<number>()
  readonly acknowledged: number[] = []
  readonly notAccepted: number[] = []
  readonly attempts: number[] = []
  readonly broken: string[] = []
  sink: SinkState = "works"
  latencyMs = 0
  process: ReturnType<World["boot"]>
  private serial = 0

  constructor(private readonly journalsOnlyInOutage: boolean) {
    this.process = this.boot()
  }

  boot() {
    const journal = this.journal()
    const state = { alive: true, writing: false, unsettled: 0 }
    const write = async (events: KeyedEvent[]) => {
      if (state.writing) this.broken.push("two flushes at once")
      state.writing = true
      this.attempts.push(performance.now())
      if (this.latencyMs > 0) await new Promise((resolve) => setTimeout(resolve, this.latencyMs))
      state.writing = false
      return this.append(events)
    }
    const { journalsOnlyInOutage } = this
    return Object.assign(state, { flusher: new Flusher({ ...parts, journalsOnlyInOutage, journal, write }) })
  }

  record(count: number, wait = false) {
    const serials = Array.from({ length: count }, () => ++this.serial)
    let submitted: ReturnType<Flusher["submit"]>
    try {
      submitted = this.process.flusher.submit(serials.map(eventNumbered), wait)
    } catch (error) {
      submitted = Promise.reject(error)
    }
    if (!submitted) return void this.acknowledged.push(...serials)
    this.follow(
      submitted,
      (statuses) => {
        this.acknowledged.push(...serials)
        if (wait && statuses?.length !== count) this.broken.push("a waiting caller lacks statuses")
        if (statuses) this.requireInLog(serials)
      },
      (error) => /not accepted/.test(error.message) && this.notAccepted.push(...serials),
    )
  }

  flush() {
    const before = this.process.flusher.buffer.entries.filter(({ segment }) => segment)
    const serials = before.flatMap(({ events }) => events.map(({ quantity }) => quantity))
    this.follow(this.process.flusher.flush(), () => this.requireInLog(serials))
  }

  /** A stopped flusher touches no file, and a write that it has sent may still commit. */
  kill() {
    this.process.alive = false
    this.process.flusher.stop()
    this.process = this.boot()
  }

  replayElsewhere() {
    const write = async (events: KeyedEvent[]) => this.append(events)
    return new Replayer(this.journal(), write, () => {}).replay().catch(() => {})
  }

  files() {
    return fs.readdirSync(this.directory).map((name) => fs.readFileSync(join(this.directory, name), "utf8"))
  }

  private journal() {
    return Object.assign(new Journal(this.directory, () => {}), { database: "0123456789abcdef" })
  }

  private append(events: KeyedEvent[]): WriteStatus[] {
    if (this.sink !== "fails") for (const { quantity } of events) this.log.add(quantity)
    if (this.sink !== "works") throw new UsageError("unavailable", "Down.")
    return events.map(() => "written")
  }

  private requireInLog(serials: number[]) {
    if (serials.some((serial) => !this.log.has(serial))) this.broken.push("resolved before the commit")
  }

  private follow<T>(call: Promise<T>, resolved: (value: T) => void, rejected?: (error: Error) => void) {
    const { process } = this
    process.unsettled++
    void call
      .then(
        (value) => process.alive && resolved(value),
        (error) => process.alive && rejected?.(error),
      )
      .finally(() => process.unsettled--)
  }
}

function eventNumbered(quantity: number): KeyedEvent {
  const key = `uev_${quantity.toString(16).padStart(64, "0")}`
  const empty = { source: "", properties: "", metadata: "" }
  return { key, meter: "m", subject: "s", quantity, occurredAt: 1, acceptedAt: 1, ...empty }
}

let world: World
function reset(journalsOnlyInOutage = false) {
  if (world) fs.rmSync(world.directory, { recursive: true, force: true })
  vi.clearAllTimers()
  disk.full = false
  world = new World(journalsOnlyInOutage)
}
beforeEach(() => {
  vi.useFakeTimers()
  reset()
})
afterEach(() => {
  fs.rmSync(world.directory, { recursive: true, force: true })
  vi.useRealTimers()
})

function step<Value>(
  weight: number,
  name: string,
  values: fc.Arbitrary<Value>,
  act: (value: Value) => unknown,
) {
  const arbitrary = values.map((value) => ({ run: () => act(value), toString: () => `${name}(${value})` }))
  return { weight, arbitrary }
}
const nothing = fc.constant("")
const steps = fc.oneof(
  step(8, "record", fc.constantFrom(1, 1, 2, 4, 15), (count) => world.record(count)),
  step(2, "recordAndWait", fc.constantFrom(1, 7), (count) => world.record(count, true)),
  step(6, "pass", fc.constantFrom(0, 60, 999, 3_100), (ms) => vi.advanceTimersByTimeAsync(ms)),
  step(
    3,
    "sink",
    fc.constantFrom<SinkState>("works", "works", "fails", "loses the answer"),
    (state) => (world.sink = state),
  ),
  step(1, "latency", fc.constantFrom(0, 50, 6_000), (ms) => (world.latencyMs = ms)),
  step(1, "diskFull", fc.boolean(), (full) => (disk.full = full)),
  // A jump there and back within one second would be two clocks that disagree, which a shared disk rules out.
  step(1, "setClock", fc.constantFrom(-4_000, 4_000), async (ms) => {
    vi.setSystemTime(Date.now() + ms)
    if (ms > 0) await vi.advanceTimersByTimeAsync(1_000)
  }),
  step(1, "flush", nothing, () => world.flush()),
  step(1, "kill", nothing, () => world.kill()),
  step(2, "replayElsewhere", nothing, () => world.replayElsewhere()),
)

it("keeps what it acknowledged in the journal or the log, whatever fails", async () => {
  const property = fc.asyncProperty(
    fc.array(steps, { minLength: 10, maxLength: 80, size: "max" }),
    fc.boolean(),
    async (story, journalsOnlyInOutage) => {
      reset(journalsOnlyInOutage)
      for (const { run } of story) {
        await run()
        const journalled = world
          .files()
          .flatMap((text) => decodeLines(text).events.map((event) => event.quantity))
        expect(
          world.acknowledged.filter((serial) => !world.log.has(serial) && !journalled.includes(serial)),
        ).toEqual([])
        const { buffer } = world.process.flusher
        if (buffer.entries.length > 1) expect(buffer.size).toBeLessThanOrEqual(options.maxBufferedEvents)
      }

      world.sink = "works"
      await vi.advanceTimersByTimeAsync(600_000)
      await world.replayElsewhere()
      expect(world.acknowledged.filter((serial) => !world.log.has(serial))).toEqual([])
      expect(world.notAccepted.filter((serial) => world.log.has(serial))).toEqual([])
      expect(world.broken).toEqual([])
      expect(world.process.unsettled).toBe(0)
      expect(world.process.flusher.buffer.size).toBe(0)
      expect(world.files()).toEqual([])
    },
  )
  await fc.assert(property, { seed: 1, numRuns: 200 })
})

it("flushes at the batch size, or when the oldest event has waited the interval", async () => {
  world.record(1)
  await vi.advanceTimersByTimeAsync(options.flushIntervalMs - 1)
  world.record(1)
  expect(world.log.size).toBe(0)
  await vi.advanceTimersByTimeAsync(1)
  expect(world.log.size).toBe(2)

  world.record(options.batchSize)
  await vi.advanceTimersByTimeAsync(0)
  expect(world.log.size).toBe(7)
})

it("gives callers that wait in one turn one round trip", async () => {
  for (let caller = 0; caller < 4; caller++) world.record(1, true)
  await vi.advanceTimersByTimeAsync(0)
  expect(world.acknowledged).toEqual([1, 2, 3, 4])
  expect(world.attempts).toHaveLength(1)
})

it("on a temporary disk, tries a commit twice before the journal will do, and commits first again after", async () => {
  reset(true)
  world.sink = "fails"
  world.record(1)
  await vi.advanceTimersByTimeAsync(99)
  expect([world.acknowledged, world.files()]).toEqual([[], []])
  await vi.advanceTimersByTimeAsync(1)
  world.record(1)
  expect(world.acknowledged).toEqual([1, 2])

  world.sink = "works"
  await vi.advanceTimersByTimeAsync(1_000)
  world.record(1)
  expect([world.acknowledged, [...world.log], world.files()]).toEqual([[1, 2], [1, 2], []])
})

it("backs off, and puts a failed batch back at the front", async () => {
  world.sink = "fails"
  world.record(5)
  await vi.advanceTimersByTimeAsync(17_000)
  world.record(2)
  const gaps = world.attempts.slice(1).map((at, index) => at - world.attempts[index])
  expect(gaps).toEqual([100, 200, 400, 800, 1_600, 3_200, 5_000, 5_000])

  world.sink = "works"
  await vi.advanceTimersByTimeAsync(5_000)
  expect([...world.log]).toEqual([1, 2, 3, 4, 5, 6, 7])
})

it("gets a backlog through a sink that fails on large batches", async () => {
  const sizes: number[] = []
  const flusher = new Flusher({
    ...parts,
    options: { ...options, maxBufferedEvents: 100 },
    journal: world.journal(),
    write: async (events) => {
      if (events.length > 20) throw new Error("Too slow")
      sizes.push(events.length)
      return events.map(() => "written")
    },
  })
  for (let serial = 0; serial < 60; serial++) void flusher.submit([eventNumbered(serial)], false)
  await vi.advanceTimersByTimeAsync(5_000)
  expect(sizes.reduce((sum, size) => sum + size, 0)).toBe(60)
})

it("lets ten buffers' worth of callers wait for room, and refuses the rest", async () => {
  for (let call = 0; call < 150; call++) world.record(1)
  await vi.advanceTimersByTimeAsync(1_000)
  expect(world.log.size).toBe(11 * options.maxBufferedEvents)
  expect(world.notAccepted).toHaveLength(150 - world.log.size)
})

it("does not refuse a burst for an outage that ended while it had nothing to retry", async () => {
  world.sink = "fails"
  world.record(1, true)
  await vi.advanceTimersByTimeAsync(60_000)
  world.sink = "works"
  for (let call = 0; call < 30; call++) world.record(1)
  await vi.advanceTimersByTimeAsync(1_000)
  expect(world.acknowledged).toHaveLength(30)
})

it("does not leave a flush hanging once it has stopped", async () => {
  world.record(1)
  world.process.flusher.stop()
  await expect(world.process.flusher.flush()).rejects.toThrow("stopping")
})
