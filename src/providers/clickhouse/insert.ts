import { Readable } from "node:stream"
import { setImmediate as nextTurn } from "node:timers/promises"
import type { StoredEvent } from "../../modules/usage/log/sink"
import type { Connection } from "./connection"
import { hexOf, memberPerLine } from "./sql"

const ROWS_PER_TURN = 5_000
const COLUMNS = `occurred_ms, key, quantity, meter, subject, source, properties, metadata, recorded_ms, sequence, insert_number`

// No text holds a tab, and only properties that are laid out hold a line break.
const escaped = (text: string): string => (text.includes("\\") ? text.replaceAll("\\", "\\\\") : text)

function rowOf(event: StoredEvent, number: number): string {
  return [
    event.occurredAt,
    hexOf(event.key),
    event.quantity,
    escaped(event.meter),
    escaped(event.subject),
    escaped(event.source),
    escaped(memberPerLine(event.properties)).replaceAll("\n", "\\n"),
    escaped(event.metadata),
    event.recordedAt,
    event.sequence,
    `${number}\n`,
  ].join("\t")
}

/** Streamed, so that a large batch holds up neither the event loop nor a second copy of itself. */
export function insert(connection: Connection, events: StoredEvent[], number: number): Promise<void> {
  async function* chunks(): AsyncGenerator<string> {
    for (let start = 0; start < events.length; start += ROWS_PER_TURN) {
      yield events
        .slice(start, start + ROWS_PER_TURN)
        .map((event) => rowOf(event, number))
        .join("")
      await nextTurn()
    }
  }
  return connection.insert(`usage_events (${COLUMNS})`, Readable.from(chunks(), { objectMode: false }))
}
