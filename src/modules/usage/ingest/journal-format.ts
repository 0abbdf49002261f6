import { randomUUID } from "node:crypto"
import type { KeyedEvent } from "../../../core/events/event"

/**
 * A file's name says which database it is for and when its writer stops appending to it. Past that time any
 * process may replay and remove it, so nobody has to know whether the writer is alive.
 */
export type JournalFileName = { database: string; sealedAt: number }

const FILE_NAME = /^([0-9a-f]{16})-(\d+)-[0-9a-f-]{36}\.v1\.journal$/

export function newFileName({ database, sealedAt }: JournalFileName): string {
  return `${database}-${sealedAt}-${randomUUID()}.v1.journal`
}

export function parseFileName(name: string): JournalFileName | null {
  const parts = FILE_NAME.exec(name)
  return parts && { database: parts[1], sealedAt: Number(parts[2]) }
}

/** One event a line. No field can hold a tab or a line break. */
export function encodeLines(events: KeyedEvent[]): string {
  let text = ""
  for (const e of events) {
    text += `${e.key}\t${e.meter}\t${e.subject}\t${e.quantity}\t${e.occurredAt}\t${e.acceptedAt}\t${e.source}\t${e.properties}\t${e.metadata}\n`
  }
  return text
}

const LINE = /^uev_[0-9a-f]{64}(\t\P{Cc}+){2}\t-?\d+\t\d+\t\d+\t\P{Cc}*(\t(\{[^\t\0]*\})?){2}$/u

/** A last line with no line break was torn by a kill, before its call returned: it is no damage. */
export function decodeLines(text: string): { events: KeyedEvent[]; damagedLines: number } {
  const lines = text.split("\n").slice(0, -1)
  const events = lines
    .filter((line) => LINE.test(line))
    .map((line): KeyedEvent => {
      const [key, meter, subject, quantity, occurredAt, acceptedAt, source, properties, metadata] =
        line.split("\t")
      const numbers = {
        quantity: Number(quantity),
        occurredAt: Number(occurredAt),
        acceptedAt: Number(acceptedAt),
      }
      return { key, meter, subject, ...numbers, source, properties, metadata }
    })
  return { events, damagedLines: lines.length - events.length }
}
