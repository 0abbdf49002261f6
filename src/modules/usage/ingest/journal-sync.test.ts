import fs from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { expect, it, onTestFinished, vi } from "vitest"
import { parseEvent, toKeyedEvent } from "../../../core/events/event"
import { Journal } from "./journal"

const synced = vi.hoisted(() => [] as string[])
vi.mock("node:fs/promises", async (original) => {
  const real = await original<typeof fs.promises>()
  const open = async (path: string, flags: string) => {
    const file = await real.open(path, flags)
    const sync = file.sync.bind(file)
    return Object.assign(file, { sync: () => sync().then(() => synced.push(path)) })
  }
  return { ...real, open }
})

it("syncs a file and its folder once for many calls, after they have returned and within 100 ms", async () => {
  const directory = fs.mkdtempSync(join(tmpdir(), "usage-sync-"))
  onTestFinished(() => fs.rmSync(directory, { recursive: true }))
  const journal = Object.assign(new Journal(directory, expect.unreachable), { database: "0123456789abcdef" })
  const event = toKeyedEvent(parseEvent({ meter: "m", subject: "s", quantity: 1 }, "", 1), 0, { now: 1 })

  vi.useFakeTimers()
  const [{ name }] = [1, 2, 3].map(() => journal.append([event])!)
  expect(synced).toEqual([])
  vi.advanceTimersByTime(99)
  vi.useRealTimers()
  await expect.poll(() => synced.toSorted(), { timeout: 20_000 }).toEqual([directory, join(directory, name)])
})
