import type { Context } from "../context"
import type { EventQuery, StoredEvent } from "../log/sink"

/** Of properties and metadata. An event may hold 20 KiB of them, so 10,000 events would not fit in a small heap. */
const MAX_PAGE_BYTES = 4 * 1024 * 1024

/** The most that is read before its size is known: 20 MiB at worst. */
export const EVENTS_READ_AT_ONCE = 1_000

/** How many of these events one page takes. */
export function pageLength(events: StoredEvent[], limit: number): number {
  let bytes = 0
  const firstOver = events.findIndex(({ properties, metadata }, index) => {
    bytes += Buffer.byteLength(properties) + Buffer.byteLength(metadata)
    return index === limit || bytes > MAX_PAGE_BYTES
  })
  return firstOver < 0 ? events.length : firstOver
}

/** Reads until it has a page of at most `query.limit` events and one more, or there are no more. */
export async function listForPage({ log, database }: Context, query: EventQuery): Promise<StoredEvent[]> {
  const found: StoredEvent[] = []
  while (pageLength(found, query.limit) === found.length) {
    const limit = Math.min(EVENTS_READ_AT_ONCE, query.limit + 1 - found.length)
    const slice = await log.list(database.reads, { ...query, after: found.at(-1) ?? query.after, limit })
    found.push(...slice)
    if (slice.length < limit) break
  }
  return found
}
