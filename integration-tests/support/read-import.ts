import type { RowFlags } from "../../src/cli/files/row-events"
import { ImportCounts, importRows } from "../../src/cli/import-rows"
import { parseEvent, toKeyedEvent } from "../../src/core/events/event"
import type { UsageEventInput } from "../../src/core/events/event"

type Found = { events: UsageEventInput[]; refusals: string[]; notes: string[]; counts: ImportCounts }

const keyOf = (event: UsageEventInput): string =>
  toKeyedEvent(parseEvent(event, "", Date.now()), 0, { now: 0 }).key

export const keysOf = ({ events }: Found): string[] => events.map(keyOf).sort()

/** What importing this text would send and report. With `stored`, an event whose key is in it is a duplicate. */
export async function readImport(
  file: string,
  flags: RowFlags = {},
  { chunkLength = 65_536, stored }: { chunkLength?: number; stored?: Set<string> } = {},
): Promise<Found> {
  const found: Found = { events: [], refusals: [], notes: [], counts: new ImportCounts() }
  async function* text(): AsyncGenerator<string> {
    for (let at = 0; at < file.length; at += chunkLength) yield file.slice(at, at + chunkLength)
  }
  await importRows(text(), flags, found.counts, {
    note: (message) => found.notes.push(message),
    refuse: (message) => found.refusals.push(message),
    send: async (events) =>
      events.map((json) => {
        const event = JSON.parse(json) as UsageEventInput
        if (stored?.has(keyOf(event))) return "duplicate"
        stored?.add(keyOf(event))
        found.events.push(event)
        return "written"
      }),
  })
  return found
}
