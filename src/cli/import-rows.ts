import { MAX_BATCH_LENGTH } from "../client/deliver"
import type { Outcome } from "../client/deliver"
import { messageOf } from "../core/errors"
import { CORRECTION_OF } from "../core/events/event"
import { ColumnPlan } from "./files/columns"
import { RowError } from "./files/row"
import type { Row } from "./files/row"
import { RowEvents } from "./files/row-events"
import type { RowFlags } from "./files/row-events"
import { readTable } from "./files/table"

export class ImportCounts {
  rows = 0
  refused = 0
  /** Rows with no quantity. */
  idle = 0
  /** Rows that add up others, and were left out. */
  totals = 0
  /** Events, of which a row may give several. */
  written = 0
  duplicates = 0
  /** The duplicates that have no id, from a file with a column left out that might have told them apart. */
  doubtfulDuplicates = 0
}

type Origin = { line: number; hasId: boolean }
/** The lists run in parallel: an object for each event would live long enough to burden the collector. */
type Batch = { events: string[]; lines: number[]; haveIds: boolean[]; length: number }

const emptyBatch = (): Batch => ({ events: [], lines: [], haveIds: [], length: 0 })

export type Send = (events: string[]) => Promise<Outcome[]>
export type ImportOutlets = { send: Send; note(message: string): void; refuse(message: string): void }

const MAX_BATCH_EVENTS = 5_000
// Enough for this process, the server and its database to work at the same time.
const MAX_IN_FLIGHT = 3

/** Sends a file's rows in batches. `counts` is kept up to date, and is final once this settles either way. */
export async function importRows(
  text: AsyncIterable<string>,
  flags: RowFlags,
  counts: ImportCounts,
  outlets: ImportOutlets,
): Promise<void> {
  const plan = new ColumnPlan(flags, outlets.note)
  const rowEvents = new RowEvents(plan, flags, outlets.note)
  const inFlight: Promise<void>[] = []
  let failure: { error: unknown } | undefined
  let batch = emptyBatch()
  // The server refuses a correction whose original it has not got, and an export may list the original later.
  const corrections: [event: string, origin: Origin][] = []

  const refuse = (message: string): void => {
    counts.refused++
    outlets.refuse(message)
  }

  const settle = (outcomes: Outcome[], { lines, haveIds }: Batch): void => {
    let lastRefused = 0
    outcomes.forEach((outcome, index) => {
      const line = lines[index]
      if (outcome === "written") counts.written++
      else if (outcome === "duplicate") {
        counts.duplicates++
        if (!haveIds[index] && plan.leftOut.size > 0) counts.doubtfulDuplicates++
      } else if (line !== lastRefused) refuse(`line ${(lastRefused = line)}: ${outcome.refused}`)
    })
  }

  const dispatch = (): void => {
    const full = batch
    batch = emptyBatch()
    if (full.events.length === 0 || failure) return
    const sent = outlets.send(full.events).then((outcomes) => settle(outcomes, full))
    inFlight.push(sent.catch((error: unknown) => void (failure ??= { error })))
  }

  const add = (event: string, origin: Origin): void => {
    batch.events.push(event)
    batch.lines.push(origin.line)
    batch.haveIds.push(origin.hasId)
    batch.length += event.length + 1
  }
  const isFull = (): boolean => batch.events.length >= MAX_BATCH_EVENTS || batch.length >= MAX_BATCH_LENGTH

  const sendAndWait = async (): Promise<void> => {
    dispatch()
    await Promise.all(inFlight.splice(0))
  }

  const take = (row: Row): void => {
    const reading = rowEvents.of(row)
    if (reading === "idle") counts.idle++
    else if (reading === "total") {
      counts.totals++
      outlets.note(`line ${row.line}: left out, as a total of other rows`)
    } else {
      const origin = { line: row.line, hasId: reading.hasId }
      for (const event of reading.events) {
        if (event.includes(CORRECTION_OF)) corrections.push([event, origin])
        else add(event, origin)
      }
    }
  }

  try {
    for await (const rows of readTable(text, plan)) {
      for (const row of rows) {
        counts.rows++
        try {
          take(row)
        } catch (error) {
          const column = error instanceof RowError && error.column ? `, column "${error.column}"` : ""
          refuse(`line ${row.line}${column}: ${messageOf(error)}`)
        }
        if (!isFull()) continue
        dispatch()
        if (inFlight.length >= MAX_IN_FLIGHT) await inFlight.shift()
        if (failure) throw failure.error
      }
    }
  } finally {
    // Also when the file breaks off: the rows before the break are good.
    await sendAndWait()
    for (const [event, origin] of corrections) {
      add(event, origin)
      if (isFull()) await sendAndWait()
    }
    await sendAndWait()
  }
  if (failure) throw failure.error
}
