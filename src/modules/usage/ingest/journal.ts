import { closeSync, ftruncateSync, mkdirSync, openSync, rmSync, writeFileSync, writeSync } from "node:fs"
import { join } from "node:path"
import { messageOf, UsageError } from "../../../core/errors"
import type { KeyedEvent } from "../../../core/events/event"
import { inPieces } from "../context/memory"
import { encodeLines, newFileName } from "./journal-format"
import { JournalSync } from "./journal-sync"

export const SEAL_AFTER_MS = 1_000
const SEAL_AFTER_BYTES = 2 * 1024 * 1024
const RETRY_AFTER_MS = 1_000

export type Segment = { name: string; sealedAt: number; bytes: number; unflushedCalls: number }

/** `closesAt` is on the monotonic clock: a wall clock that is set back must not reopen a sealed file. */
type OpenFile = { segment: Segment; descriptor: number; closesAt: number }

/** This process's journal files. A file goes as soon as every call in it is in the log. */
export class Journal {
  readonly segments = new Map<string, Segment>()
  /** Null until the database has said which one it is. */
  database: string | null = null
  writable = true
  lastError: { at: number; message: string } | null = null
  private open: OpenFile | null = null
  private failedAt = -Infinity
  private readonly sync: JournalSync

  constructor(
    readonly directory: string,
    private readonly warn: (message: string) => void,
  ) {
    this.sync = new JournalSync(directory, (error) => {
      const message = `The journal cannot be synced, so a power cut may lose events: ${messageOf(error)}`
      if (!this.lastError) warn(message)
      this.lastError = { at: Date.now(), message }
    })
  }

  /** The segment that now holds the events, or null when they could not be written. */
  append(events: KeyedEvent[]): Segment | null {
    if (this.database === null || (!this.writable && performance.now() - this.failedAt < RETRY_AFTER_MS))
      return null
    try {
      // A process paused past the seal may have written to a file that another has already removed.
      const segment = this.write(events) ?? this.write(events)
      this.writable = true
      return segment
    } catch (error) {
      const message = `The journal cannot be written, so calls wait for their commit: ${messageOf(error)}`
      if (this.writable) this.warn(message)
      this.lastError = { at: Date.now(), message }
      this.writable = false
      this.failedAt = performance.now()
      return null
    }
  }

  release(segment: Segment): void {
    segment.unflushedCalls--
    this.removeIfFlushed(segment)
  }

  private write(events: KeyedEvent[]): Segment | null {
    if (this.open && this.open.segment.bytes >= SEAL_AFTER_BYTES) this.seal()
    if (this.open && performance.now() >= this.open.closesAt) this.seal()
    const { segment, descriptor, closesAt } = (this.open ??= this.create())
    try {
      let bytes = 0
      for (const piece of inPieces(events)) bytes += writeWhole(descriptor, encodeLines(piece))
      if (Date.now() >= segment.sealedAt || performance.now() >= closesAt) return this.abandonLastWrite()
      segment.bytes += bytes
      segment.unflushedCalls++
      this.sync.soon(segment.name)
      return segment
    } catch (error) {
      this.abandonLastWrite()
      throw error
    }
  }

  /** What a call wrote must not be replayed if that call goes on to fail. */
  private abandonLastWrite(): null {
    if (!this.open) return null
    const { segment, descriptor } = this.open
    try {
      ftruncateSync(descriptor, segment.bytes)
    } finally {
      this.seal()
      this.removeIfFlushed(segment)
    }
    return null
  }

  private create(): OpenFile {
    if (mkdirSync(this.directory, { recursive: true, mode: 0o700 })) {
      writeFileSync(join(this.directory, ".gitignore"), "*\n", { mode: 0o600 })
    }
    const closesAt = performance.now() + SEAL_AFTER_MS
    const sealedAt = Date.now() + SEAL_AFTER_MS
    const name = newFileName({ database: this.database!, sealedAt })
    const descriptor = openSync(join(this.directory, name), "ax", 0o600)
    const segment = { name, sealedAt, bytes: 0, unflushedCalls: 0 }
    this.segments.set(name, segment)
    return { segment, descriptor, closesAt }
  }

  private seal(): void {
    const descriptor = this.open!.descriptor
    this.open = null
    closeSync(descriptor)
  }

  private removeIfFlushed(segment: Segment): void {
    if (segment.unflushedCalls > 0) return
    this.segments.delete(segment.name)
    this.sync.forget(segment.name)
    try {
      if (this.open?.segment === segment) this.seal()
      rmSync(join(this.directory, segment.name), { force: true })
    } catch (error) {
      // Its events are in the log, so replaying it later adds nothing.
      this.warn(`A journal file could not be removed: ${messageOf(error)}`)
    }
  }
}

function writeWhole(descriptor: number, text: string): number {
  const bytes = writeSync(descriptor, text)
  if (bytes < Buffer.byteLength(text)) throw new UsageError("unavailable", "the disk is full")
  return bytes
}
