import fs from "node:fs"
import path from "node:path"
import { parseEvent, toKeyedEvent } from "../../src/core/events/event"
import type { KeyedEvent, UsageEventInput } from "../../src/core/events/event"
import { encodeLines, newFileName } from "../../src/modules/usage/ingest/journal-format"

export const OTHER_DATABASE = "0123456789abcdef"

export function journalFiles(directory: string): string[] {
  return fs.existsSync(directory) ? fs.readdirSync(directory).filter((name) => name.includes(".journal")) : []
}

export function keyed(event: UsageEventInput): KeyedEvent {
  const now = Date.now()
  return toKeyedEvent(parseEvent(event, "event", now), 0, { now })
}

/** Leaves a file as a process that died a minute ago would have, and returns its name. */
export function leaveFile(directory: string, database: string, content: UsageEventInput[] | string): string {
  const name = newFileName({ database, sealedAt: Date.now() - 60_000 })
  const text = typeof content === "string" ? content : encodeLines(content.map(keyed))
  fs.mkdirSync(directory, { recursive: true })
  // Under another name first, so that no process finds it half written.
  const draft = path.join(directory, "draft")
  fs.writeFileSync(draft, text)
  fs.renameSync(draft, path.join(directory, name))
  return name
}
