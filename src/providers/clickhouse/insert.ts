import { Readable } from "node:stream"
import { setImmediate as nextTurn } from "node:timers/promises"
import type { StoredEvent } from "../../modules/usage/sink"
import type { Connection } from "./connection"
import { hexOf, memberPerLine } from "./sql"

const ROWS_PER_TURN = 1_000
const COLUMNS = `occurred_ms, key, quantity, meter, subject, source, properties, metadata, recorded_ms, sequence, insert_number`

// No text holds a tab, and only properties that are laid out hold a line break.
const escaped = (text: string): string => (text.includes("\\") ? text.replaceAll("\\", "\\\\") : text)

function rowsOf(events: StoredEvent[], number: number): string {
  // Most events of a batch share their properties with another.
  const laidOut = new Map<string, string>()
  let rows = ""
  for (const event of events) {
    const { occurredAt, key, quantity, meter, subject, source, properties, metadata } = event
    if (!laidOut.has(properties))
      laidOut.set(properties, escaped(memberPerLine(properties)).replaceAll("\n", "\\n"))
    rows +=
      `${occurredAt}\t${hexOf(key)}\t${quantity}\t${escaped(meter)}\t${escaped(subject)}\t${escaped(source)}\t` +
      `${laidOut.get(properties)}\t${escaped(metadata)}\t${event.recordedAt}\t${event.sequence}\t${number}\n`
  }
  return rows
}

/** Streamed, so that a large batch holds up neither the event loop nor a second copy of itself. */
export function insert(connection: Connection, events: StoredEvent[], number: number): Promise<void> {
  async function* chunks(): AsyncGenerator<string> {
    for (let start = 0; start < events.length; start += ROWS_PER_TURN) {
      yield rowsOf(events.slice(start, start + ROWS_PER_TURN), number)
      await nextTurn()
    }
  }
  return connection.insert(`usage_events (${COLUMNS})`, Readable.from(chunks(), { objectMode: false }))
}
