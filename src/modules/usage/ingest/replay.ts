import { createReadStream } from "node:fs"
import { readdir, rename, rm } from "node:fs/promises"
import { join } from "node:path"
import type { JournalStatus } from "../../../contracts/status"
import { messageOf } from "../../../core/errors"
import type { KeyedEvent } from "../../../core/events/event"
import type { WriteStatus } from "../log/log-writer"
import { SEAL_AFTER_MS } from "./journal"
import type { Journal } from "./journal"
import { parseFileName } from "./journal-format"
import { decodeChunks, READ_BYTES } from "./journal-reader"

/** Covers the clocks of two machines on one volume being a little apart. */
const REMOVABLE_AFTER_MS = 2_000
const DAMAGED = ".damaged"
const IS_DAMAGED = "has lines that cannot be read; the others were replayed"

/** Replays the journal files of other processes. Doing so twice, or while their writer lives, adds nothing. */
export class Replayer {
  replayed = 0
  kept: JournalStatus["kept"] = []
  /** When each file was first listed, on the monotonic clock. */
  private listedAt = new Map<string, number>()
  private running: Promise<unknown> = Promise.resolve()

  constructor(
    private readonly journal: Journal,
    private readonly write: (events: KeyedEvent[]) => Promise<WriteStatus[]>,
    private readonly warn: (message: string) => void,
  ) {}

  /** Replays the files that were sealed before `sealedBefore`: by default, all. */
  replay(sealedBefore = Infinity): Promise<void> {
    const run = this.running.then(() => this.replayFolder(sealedBefore))
    this.running = run.catch(() => {})
    return run
  }

  private async replayFolder(sealedBefore: number): Promise<void> {
    const { directory, database, segments } = this.journal
    if (database === null) return
    const kept: JournalStatus["kept"] = []
    const names = await readdir(directory).catch((error: NodeJS.ErrnoException) => {
      if (error.code !== "ENOENT") kept.push({ file: ".", reason: `cannot be listed: ${error.code}` })
      return []
    })
    const files = names.filter((name) => name.includes(".journal") && !segments.has(name)).sort()
    this.listedAt = new Map(files.map((file) => [file, this.listedAt.get(file) ?? performance.now()]))
    for (const file of files) {
      const reason = await this.replayFile(file, database, sealedBefore)
      if (reason) kept.push({ file: reason === IS_DAMAGED ? damagedName(file) : file, reason })
    }
    const reported = new Set(this.kept.map(({ file }) => file))
    for (const { file, reason } of kept) {
      if (!reported.has(file)) this.warn(`The journal file ${join(directory, file)} is kept: it ${reason}`)
    }
    this.kept = kept
  }

  /** Returns why the file stays, if that needs an operator. */
  private async replayFile(file: string, database: string, sealedBefore: number): Promise<string | null> {
    const name = parseFileName(file)
    if (file.endsWith(DAMAGED)) return IS_DAMAGED
    if (!name) return "was written by another version"
    if (name.database !== database) return `belongs to another database (this one is ${database})`
    // No file stays open for longer than this, whatever its name says after the clock was set back.
    const sealedAt = Math.min(
      name.sealedAt,
      Date.now() - (performance.now() - this.listedAt.get(file)!) + SEAL_AFTER_MS,
    )
    if (sealedAt >= sealedBefore) return null

    const path = join(this.journal.directory, file)
    // Decided before reading: only then can nothing have been appended since.
    const removable = Date.now() > sealedAt + REMOVABLE_AFTER_MS
    const stream = createReadStream(path, { highWaterMark: READ_BYTES })
    let damagedLines = 0
    try {
      for await (const read of decodeChunks(stream)) {
        damagedLines += read.damagedLines
        const statuses = read.events.length > 0 ? await this.write(read.events) : []
        this.replayed += statuses.filter((status) => status === "written").length
      }
    } catch (error) {
      if (error !== stream.errored) throw error
      return unlessGone(error, "cannot be read")
    }
    if (!removable) return null
    return (damagedLines > 0 ? rename(path, damagedName(path)) : rm(path)).then(
      () => (damagedLines > 0 ? IS_DAMAGED : null),
      (error) => unlessGone(error, "was replayed but cannot be removed"),
    )
  }
}

function unlessGone(error: unknown, reason: string): string | null {
  const { code } = error as NodeJS.ErrnoException
  return code === "ENOENT" ? null : `${reason}: ${code ?? messageOf(error)}`
}

function damagedName(file: string): string {
  return file.endsWith(DAMAGED) ? file : file + DAMAGED
}
