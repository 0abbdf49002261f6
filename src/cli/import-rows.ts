import { MAX_BATCH_LENGTH } from "../client/deliver"
import type { Outcome } from "../client/deliver"
import { messageOf } from "../core/errors"
import { ColumnPlan } from "./files/columns"
import type { ColumnFlags } from "./files/columns"
import type { InstantFlags } from "./files/instants"
import type { QuantityFlags } from "./files/quantities"
import { RowEvents, RowError } from "./files/row-events"
import { readTable } from "./files/table"

export type ImportFlags = ColumnFlags & InstantFlags & QuantityFlags

/** `rows` and `refused` count rows. The others count events, of which a row may give several. */
export type ImportCounts = { rows: number; written: number; duplicates: number; refused: number }

export type Send = (events: string[]) => Promise<Outcome[]>
export type ImportOutlets = { send: Send; note(message: string): void; refuse(message: string): void }

const MAX_BATCH_EVENTS = 5_000
// Enough for this process, the server and its database to work at the same time.
const MAX_IN_FLIGHT = 3

/** Sends a file's rows in batches. `counts` is kept up to date, and is final once this settles either way. */
export async function importRows(
  text: AsyncIterable<string>,
  flags: ImportFlags,
  counts: ImportCounts,
  outlets: ImportOutlets,
): Promise<void> {
  const plan = new ColumnPlan(flags, outlets.note)
  const rowEvents = new RowEvents(plan, flags)
  const inFlight: Promise<void>[] = []
  let failure: { error: unknown } | undefined
  let batch = { events: [] as string[], lines: [] as number[], length: 0 }

  const refuse = (message: string): void => {
    counts.refused++
    outlets.refuse(message)
  }

  const settle = (outcomes: Outcome[], lines: number[]): void => {
    let lastRefused = 0
    outcomes.forEach((outcome, index) => {
      if (outcome === "written") counts.written++
      else if (outcome === "duplicate") counts.duplicates++
      else if (lines[index] !== lastRefused)
        refuse(`line ${(lastRefused = lines[index])}: ${outcome.refused}`)
    })
  }

  const dispatch = (): void => {
    const { events, lines } = batch
    batch = { events: [], lines: [], length: 0 }
    if (events.length === 0 || failure) return
    const sent = outlets.send(events).then((outcomes) => settle(outcomes, lines))
    inFlight.push(sent.catch((error: unknown) => void (failure ??= { error })))
  }

  try {
    for await (const rows of readTable(text, plan)) {
      for (const row of rows) {
        counts.rows++
        try {
          for (const event of rowEvents.of(row)) {
            batch.events.push(event)
            batch.lines.push(row.line)
            batch.length += event.length + 1
          }
        } catch (error) {
          const column = error instanceof RowError && error.column ? `, column "${error.column}"` : ""
          refuse(`line ${row.line}${column}: ${messageOf(error)}`)
        }
        if (batch.events.length < MAX_BATCH_EVENTS && batch.length < MAX_BATCH_LENGTH) continue
        dispatch()
        if (inFlight.length >= MAX_IN_FLIGHT) await inFlight.shift()
        if (failure) throw failure.error
      }
    }
  } finally {
    // Also when the file breaks off: the rows before the break are good.
    dispatch()
    await Promise.all(inFlight)
  }
  if (failure) throw failure.error
}
