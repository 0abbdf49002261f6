import { spawnSync } from "node:child_process"
import fs from "node:fs"
import os from "node:os"
import path from "node:path"
import { afterAll, beforeAll, beforeEach, describe, expect, it, onTestFinished } from "vitest"
import { startChild } from "../harness/child"
import { migrateModule, startModule } from "../harness/module"
import { ROOT } from "../harness/paths"
import type { UsageEventInput } from "../../src/core/events/event"
import { encodeLines, newFileName } from "../../src/modules/usage/ingest/journal-format"
import type { UsagePluginOptions } from "../../src/modules/usage/options"
import { journalFiles, keyed, leaveFile, OTHER_DATABASE } from "../support/journal"
import { eventsOf, rowsOf } from "../support/outage"
import { until } from "../support/until"
import { createLedger, type Ledger } from "./harness"

const home = fs.mkdtempSync(path.join(os.tmpdir(), "usage-journals-"))
let ledger: Ledger
let databaseId: string
let journalDir: string

beforeAll(async () => {
  ledger = await createLedger()
  await ledger.sql("alter table usage_log add check (source <> 'poison')")
  const { usage, stop } = await startModule(ledger.url)
  await usage.record(eventsOf("first", 1))
  databaseId = journalFiles(usage.options.journalDir)[0].split("-")[0]
  await stop()
})
beforeEach(() => void (journalDir = path.join(fs.mkdtempSync(path.join(home, "test-")), "journal")))
afterAll(async () => {
  await ledger.close()
  fs.rmSync(home, { recursive: true })
})

async function start(options: UsagePluginOptions = {}, { url } = ledger) {
  const module = await startModule(url, { journalDir, ...options })
  onTestFinished(module.stop)
  return module
}
const linesOf = (subject: string, count: number) => encodeLines(eventsOf(subject, count).map(keyed))

it("has a call's events in a file that only its owner can read, until they are in the log", async () => {
  const { usage } = await start()
  const { keys } = await usage.record(eventsOf("owner", 1))
  const file = path.join(journalDir, journalFiles(journalDir)[0])
  expect(fs.readFileSync(file, "utf8")).toContain(keys[0])
  expect([file, journalDir].map((name) => fs.statSync(name).mode & 0o777)).toEqual([0o600, 0o700])
  await usage.flush()
  expect(journalFiles(journalDir)).toEqual([])
})

it("replays at the start, once, what was left whole, torn or already committed", async () => {
  const text = linesOf("left", 5)
  leaveFile(journalDir, databaseId, text)
  leaveFile(journalDir, databaseId, text)
  leaveFile(journalDir, databaseId, linesOf("left", 3).slice(0, -2))
  leaveFile(journalDir, databaseId, "")
  const modules = await Promise.all([start(), start()])

  expect(await rowsOf(ledger.url, "left")).toBe(7)
  expect(journalFiles(journalDir)).toEqual([])
  const [one, other] = await Promise.all(modules.map(({ usage }) => usage.getStatus()))
  expect(one.journal.replayed + other.journal.replayed).toBe(7)
  expect(modules.flatMap(({ warnings }) => warnings)).toEqual([])
})

it("replays without a restart what a neighbour left", async () => {
  await start({ flushIntervalMs: 100 })
  leaveFile(journalDir, databaseId, eventsOf("neighbour", 2))
  await until("the file is gone", () => journalFiles(journalDir).length === 0)
  expect(await rowsOf(ledger.url, "neighbour")).toBe(2)
})

it("replays and removes a file from before the clock was set back", async () => {
  const { usage } = await start({ flushIntervalMs: 100 })
  const file = newFileName({ database: databaseId, sealedAt: Date.now() + 3_600_000 })
  fs.mkdirSync(journalDir)
  fs.writeFileSync(path.join(journalDir, file), linesOf("set back", 2))
  await until("the file is gone", () => journalFiles(journalDir).length === 0)
  expect((await usage.getStatus()).journal.replayed).toBe(2)
})

it("replays the good lines of a damaged file, and keeps it", async () => {
  const file = leaveFile(journalDir, databaseId, `${linesOf("damaged", 1)}\0\0\0\n${linesOf("damaged", 1)}`)
  const { usage, warnings } = await start()
  expect(await rowsOf(ledger.url, "damaged")).toBe(2)
  expect((await usage.getStatus()).journal.kept).toEqual([
    { file: `${file}.damaged`, reason: expect.stringContaining("cannot be read") },
  ])
  await usage.runUpkeep()
  expect(warnings).toHaveLength(1)
})

it("keeps and reports a file for another database, until it is renamed", async () => {
  const file = leaveFile(journalDir, OTHER_DATABASE, eventsOf("foreign", 2))
  const { usage, warnings } = await start()
  await usage.runUpkeep()
  expect(await rowsOf(ledger.url, "foreign")).toBe(0)
  expect((await usage.getStatus()).journal.kept).toEqual([
    { file, reason: expect.stringContaining(databaseId) },
  ])
  expect(warnings).toEqual([expect.stringContaining("belongs to another database")])

  fs.renameSync(path.join(journalDir, file), path.join(journalDir, file.replace(OTHER_DATABASE, databaseId)))
  await usage.runUpkeep()
  expect(await rowsOf(ledger.url, "foreign")).toBe(2)
  expect((await usage.getStatus()).journal.kept).toEqual([])
})

it("sets aside what the database rejects, in a flush and in a replay, and stores the rest", async () => {
  const batch = (quantity: number) =>
    eventsOf("mixed", 50).map((event, index) =>
      index === 17 ? { ...event, quantity, source: "poison" } : event,
    )
  leaveFile(journalDir, databaseId, batch(1))
  const { usage } = await start()
  await usage.record(batch(2))
  await usage.flush()

  expect(await rowsOf(ledger.url, "mixed")).toBe(98)
  expect(journalFiles(journalDir)).toEqual([])
  const setAside = (await usage.getStatus()).setAside!.map(({ event }) => event as UsageEventInput)
  expect(setAside.map(({ quantity }) => quantity)).toEqual([2, 1])

  await ledger.sql("alter table usage_log drop constraint usage_log_source_check")
  await usage.record([...setAside, ...setAside], { wait: true })
  expect(await rowsOf(ledger.url, "mixed")).toBe(100)
})

it("waits for the commit while the folder cannot be made, and journals again after", async () => {
  fs.writeFileSync(journalDir, "a file in the folder's place")
  const { usage } = await start()
  expect(await usage.record(eventsOf("no folder", 2))).toMatchObject({ written: 2 })
  expect(await usage.getStatus()).toMatchObject({
    journal: { writable: false },
    lastError: { message: expect.stringContaining("The journal cannot be written") },
  })

  fs.rmSync(journalDir)
  await until("calls queue", async () => (await usage.record(eventsOf("no folder", 1))).written === null)
  expect((await usage.getStatus()).journal.writable).toBe(true)
})

it("carries on when the database is replaced under it by one with other row ids", async () => {
  const replaced = await createLedger()
  onTestFinished(() => replaced.close())
  const { usage } = await start({ flushIntervalMs: 60_000 }, replaced)
  await usage.record(eventsOf("acme", 1), { wait: true })
  await usage.record(eventsOf("acme", 3))

  await replaced.sql("drop schema public, medusa_usage cascade; create schema public")
  await expect(usage.flush()).rejects.toThrow("db:migrate")
  await migrateModule(replaced.url)
  await (
    await replaced.start()
  ).usage.record({ meter: "other", subject: "other", quantity: 1 }, { wait: true })
  await usage.runUpkeep()
  expect([await rowsOf(replaced.url, "acme"), await rowsOf(replaced.url, "other")]).toEqual([3, 1])

  // What it journals now is for the new database.
  await usage.record(eventsOf("acme", 2))
  await start({}, replaced)
  expect(await rowsOf(replaced.url, "acme")).toBe(5)
})

const CONTAINER = ["--map-root-user", "--pid", "--fork", "--mount"]

describe.runIf(spawnSync("unshare", [...CONTAINER, "true"]).status === 0)("in containers", () => {
  function contain(subject: string, prepare = "true", mode = "buffered") {
    const node = [process.execPath, "--import", "tsx", "integration-tests/faults/contained-recorder.ts"]
    const shell = [
      "sh",
      "-c",
      `${prepare} && exec "$@"`,
      "sh",
      ...node,
      ledger.url,
      journalDir,
      subject,
      mode,
    ]
    const child = startChild("unshare", [...CONTAINER, ...shell], {
      cwd: ROOT,
      env: { ...process.env, journalDir },
    })
    onTestFinished(async () => void (await child.stop("SIGKILL")))
    const calls = () => (child.logs().match(/^\{.*\}$/gm) ?? []).map((line) => JSON.parse(line))
    return { ...child, subject, calls }
  }

  it("loses nothing of two writers with one pid on one volume, beside a process that replays", async () => {
    const writers = [contain("one"), contain("two")]
    await until("both record", () => writers.every(({ calls }) => calls().length > 0))
    const [first] = journalFiles(journalDir)
    const { usage } = await start({ flushIntervalMs: 100 })
    await until("a live writer's sealed file is gone", () => !journalFiles(journalDir).includes(first))
    await Promise.all(writers.map((writer) => writer.stop("SIGKILL")))
    await until("all files are gone", () => journalFiles(journalDir).length === 0)

    for (const { subject, calls } of writers) {
      expect(calls().at(-1)).toMatchObject({ pid: 1, status: "queued" })
      // The kill may fall between a call's end and its line.
      expect([0, 1]).toContain((await rowsOf(ledger.url, subject)) - calls().length)
    }
    expect((await usage.getStatus()).journal.kept).toEqual([])
  })

  it("loses nothing by default when the journal's folder goes with the container", async () => {
    fs.mkdirSync(journalDir)
    const writer = contain("no volume", 'mount -t tmpfs tmpfs "$journalDir"', "default")
    await until("it records", () => writer.calls().length >= 10)
    await writer.stop("SIGKILL")
    expect(await rowsOf(ledger.url, "no volume")).toBeGreaterThanOrEqual(writer.calls().length)
  })

  it.each([
    ["full", "size=4k", 'head -c 4096 /dev/zero > "$journalDir/filler"', "ENOSPC"],
    ["read-only", "ro", "true", "EROFS"],
  ])("commits each call on a %s disk", async (subject, mountOptions, fill, code) => {
    fs.mkdirSync(journalDir)
    const writer = contain(subject, `mount -t tmpfs -o ${mountOptions} tmpfs "$journalDir" && ${fill}`)
    await until("it records", () => writer.calls().length >= 3)
    await writer.stop("SIGKILL")
    for (const call of writer.calls())
      expect(call).toMatchObject({ status: "written", error: expect.stringContaining(code) })
    expect(await rowsOf(ledger.url, subject)).toBeGreaterThanOrEqual(writer.calls().length)
  })
})
