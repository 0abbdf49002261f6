import { SUM } from "../../../../core/events/selection"
import { VoidFilter } from "../../../../core/events/voiding"
import { canonicalJson, parseStored } from "../../../../core/json"
import type { JsonObject } from "../../../../core/json"
import { withChange } from "../../../../core/levels/level"
import type { LevelEvent } from "../../../../core/levels/level"
import { OPENING } from "../sink"
import type { EventQuery, LevelCell, LevelQuery } from "../sink"
import type { Committed, EventStore } from "./event-store"

const EVENTS_AT_ONCE = 5_000

type Placed = LevelEvent & { properties: JsonObject | null; cell: LevelCell }

export async function levelsIn(
  store: EventStore,
  queries: LevelQuery[],
  committed: Committed,
): Promise<LevelCell[][]> {
  return (
    store.levels?.(queries, committed) ??
    Array.fromAsync(queries, (query) => levelsFromList(store, query, committed))
  )
}

/** For a store that has no `levels`: the same cells, from all the events that it lists up to the window's end. */
async function levelsFromList(
  store: EventStore,
  { edges, bySource, byProperties, limit, carry: _carry, ...selection }: LevelQuery,
  committed: Committed,
): Promise<LevelCell[]> {
  const cells = new Map<string, LevelCell>()
  const standing = new VoidFilter<Placed>(
    ({ cell, ...event }) => (cell.changes = withChange(cell.changes, event)),
  )
  const history = { ...selection, ...SUM, from: 0, limit: EVENTS_AT_ONCE, withMetadata: false }
  let after: EventQuery["after"] = null
  let bucket = OPENING
  do {
    const page = await store.list({ ...history, after }, committed)
    for (const event of page) {
      while (event.occurredAt >= edges[bucket + 1]) bucket++
      const properties = parseStored(event.properties)
      const values = byProperties.map((name) =>
        Object.hasOwn(properties ?? {}, name) ? properties![name] : null,
      )
      const place = { subject: event.subject, source: bySource ? event.source : null, values, bucket }
      const cell = cells.getOrInsert(canonicalJson(place), {
        ...place,
        eventCount: 0,
        lastSequence: 0,
        changes: null,
      })
      cell.eventCount++
      cell.lastSequence = Math.max(cell.lastSequence, event.sequence)
      standing.add({ ...event, properties, cell })
    }
    after = page[EVENTS_AT_ONCE - 1] ?? null
  } while (after && cells.size < limit)
  standing.flush()
  return [...cells.values()]
}
