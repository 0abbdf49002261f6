import { open } from "node:fs/promises"
import { join } from "node:path"

/** Leaves the disk the other half of the 100 ms that the docs promise. */
const SYNC_AFTER_MS = 50

/** Puts what was written to journal files on the disk itself, so that it outlasts a power cut. No caller waits. */
export class JournalSync {
  private readonly unsynced = new Set<string>()
  private scheduled = false

  constructor(
    private readonly directory: string,
    private readonly onError: (error: unknown) => void,
  ) {}

  soon(file: string): void {
    this.unsynced.add(file)
    if (!this.scheduled) this.schedule()
  }

  forget(file: string): void {
    this.unsynced.delete(file)
  }

  private schedule(delayMs = SYNC_AFTER_MS): void {
    this.scheduled = true
    setTimeout(() => void this.syncAll(), delayMs).unref()
  }

  private async syncAll(): Promise<void> {
    const startedAt = performance.now()
    const paths = [...this.unsynced].map((file) => join(this.directory, file))
    this.unsynced.clear()
    // A new file is found again only if its folder is synced too, which Windows neither needs nor allows.
    if (paths.length > 0 && process.platform !== "win32") paths.push(this.directory)
    await Promise.all(paths.map((path) => this.sync(path)))
    this.scheduled = false
    if (this.unsynced.size > 0) this.schedule(Math.max(0, startedAt + SYNC_AFTER_MS - performance.now()))
  }

  /** On a descriptor of its own, since the writer may close its one at any moment. */
  private async sync(path: string): Promise<void> {
    try {
      await using file = await open(path, path === this.directory ? "r" : "r+")
      await file.sync()
    } catch (error) {
      // A file that is gone has had its events stored.
      if ((error as NodeJS.ErrnoException).code !== "ENOENT") this.onError(error)
    }
  }
}
