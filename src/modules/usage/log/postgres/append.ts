import type { AppendStatus, KeyedEvent } from "../../../../core/events/event"
import { keyBytes } from "../../../../core/events/key"
import type { Sql } from "../../database/sql"
import { RejectedDataError } from "../sink"

const STATUSES: Record<string, AppendStatus> = { w: "written", d: "duplicate", c: "conflict" }

// Bad data, a broken constraint, a value past a limit, or an exception raised by a trigger.
const REJECTED = /^(22|23|54|P0)/

function numbered(names: string[]): { distinct: string[]; numbers: number[] } {
  const seen = new Map<string, number>()
  const numbers = names.map((name) => seen.get(name) ?? seen.set(name, seen.size + 1).size)
  return { distinct: [...seen.keys()], numbers }
}

const integers = (values: number[]): string => `{${values.join()}}`

const LONG_TEXT = 4 * 1024 * 1024
const LINE_BREAK = 10

/** No text holds a line break, and lines cost far less than an array's quoting. Long ones stay off the heap. */
function lines(texts: string[]): string | Buffer {
  const length = texts.reduce((sum, text) => sum + text.length, 0)
  if (length < LONG_TEXT) return length > 0 ? texts.join("\n") : ""
  const bytes = Buffer.alloc(
    texts.reduce((sum, text) => sum + Buffer.byteLength(text) + 1, -1),
    LINE_BREAK,
  )
  let offset = 0
  for (const text of texts) offset += bytes.write(text, offset) + 1
  return bytes
}

/** `expectKnown` only picks the quicker plan: the outcome is the same either way. */
export async function append(sql: Sql, events: KeyedEvent[], expectKnown: boolean): Promise<AppendStatus[]> {
  const subjects = numbered(events.map((event) => event.subject))
  const meters = numbered(events.map((event) => event.meter))
  const ids = subjects.distinct.map((subject) => sql.lockedSubjects?.get(subject))
  try {
    const [{ statuses }] = await sql.query<{ statuses: string | null }>(
      "select usage_append($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13) as statuses",
      [
        subjects.distinct,
        meters.distinct,
        integers(subjects.numbers),
        integers(meters.numbers),
        keyBytes(events.map((event) => event.key)),
        integers(events.map((event) => event.occurredAt)),
        integers(events.map((event) => event.acceptedAt)),
        integers(events.map((event) => event.quantity)),
        lines(events.map((event) => event.source)),
        lines(events.map((event) => event.properties)),
        lines(events.map((event) => event.metadata)),
        expectKnown,
        ids.includes(undefined) ? null : integers(ids as number[]),
      ],
    )
    return events.map((_, index) => (statuses ? STATUSES[statuses[index]] : "written"))
  } catch (error) {
    const { sqlState = "", message } = error as Error & { sqlState?: string }
    throw REJECTED.test(sqlState) ? new RejectedDataError(message) : error
  }
}
