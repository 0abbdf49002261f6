import { cloudEventKey, keyOf, reservationKey, settlementKey } from "../../../core/events/key"
import { allOf } from "../../../core/events/selection"
import { eventKey } from "../../../core/input"
import type { Context } from "../context"
import type { StoredEvent } from "../log/sink"
import { OFFLINE_SUFFIX } from "../quotas/decider"
import { findHolds } from "../quotas/store"

const EVENTS_READ_FOR_SOURCES = 1_000

/** A CloudEvent's key hashes its source with its id. The source is typed before the id, or is one of late. */
async function cloudEventKeys(
  { log, database }: Context,
  meter: string,
  subject: string,
  text: string,
): Promise<string[]> {
  const latest = await log.list(database.reads, {
    ...allOf(meter, subject),
    after: null,
    limit: EVENTS_READ_FOR_SOURCES,
    withMetadata: false,
    newestFirst: true,
  })
  const keys = [...new Set(latest.map(({ source }) => source))].map((source) => cloudEventKey(source, text))
  const typed = /^(\S+) (.+)$/.exec(text)
  return typed ? [...keys, cloudEventKey(typed[1], typed[2])] : keys
}

async function reservationIds(
  { database }: Context,
  meters: string[],
  subject: string,
  text: string,
): Promise<string[]> {
  if (text.startsWith("ursv_")) return [text.replace(OFFLINE_SUFFIX, "")]
  const holds = await findHolds(
    database.reads,
    meters.map((meter) => reservationKey(meter, subject, text)),
  )
  return holds.map(({ id }) => id)
}

/**
 * The events that a subject sent with `text` as their key or id, of whatever kind. Only hashes are stored, so this
 * works out every key that the text could have given, and looks those up.
 */
export async function findByAnyKey(context: Context, subject: string, text: string): Promise<StoredEvent[]> {
  const { log, database, options } = context
  if (eventKey.safeParse(text).success) return log.find(database.reads, [text])

  const [meters] = await log.metersOf(database.reads, [subject])
  const reservations = await reservationIds(context, meters, subject, text)
  // An event without a key of its own is keyed by its position in the call, which can be any.
  const positions = Array.from({ length: options.maxEventsPerCall }, (_, position) => position)
  const settled = reservations.flatMap((id) => positions.map((position) => settlementKey(id, position)))

  const found: StoredEvent[] = []
  for (const meter of meters) {
    const idempotencyKeys = [text, ...settled, ...(await cloudEventKeys(context, meter, subject, text))]
    const keys = [
      ...idempotencyKeys.map((one) => keyOf("explicit", meter, subject, one)),
      ...positions.map((position) => keyOf("call", meter, subject, text, position)),
    ]
    const events = await log.findOnMeters(
      database.reads,
      keys.map((key) => ({ meter, key })),
    )
    found.push(...events.values())
  }
  return found
}
