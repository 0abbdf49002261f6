import { readdir, readFile } from "node:fs/promises"
import { join } from "node:path"
import { setTimeout as sleep } from "node:timers/promises"
import type { CatchUp } from "../ingest/catch-up"
import { parseFileName } from "../ingest/journal-format"

const RETRY_MS = 500
/** A file that a replay leaves this long after its seal is kept for good, and is in the status. */
const GONE_AFTER_SEAL_MS = 4_000

async function namesSubject(path: string, subject: string): Promise<boolean> {
  // A file that is gone, or is not ours to read, is nothing to wait for.
  const bytes = await readFile(path).catch(() => "")
  return bytes.includes(`\t${subject}\t`)
}

/**
 * Replays the journal until the files that now name `subject` are gone. A file can be removed only a little after
 * its writer has stopped appending to it, so this takes a few seconds when the subject was just recorded.
 */
export async function emptyJournals(directory: string, catchUp: CatchUp, subject: string): Promise<void> {
  let files = await readdir(directory).catch(() => [])
  for (;;) {
    const replayedAt = Date.now()
    await catchUp.beforeBilling()
    const left: string[] = []
    for (const file of files) {
      const mayGo = replayedAt < (parseFileName(file)?.sealedAt ?? 0) + GONE_AFTER_SEAL_MS
      if (mayGo && (await namesSubject(join(directory, file), subject))) left.push(file)
    }
    if (left.length === 0) return
    files = left
    await sleep(RETRY_MS)
  }
}
