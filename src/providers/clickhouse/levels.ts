import { KEY_PREFIX } from "../../core/events/key"
import { OPENING } from "../../modules/usage/log/sink"
import type { LevelCell, LevelQuery } from "../../modules/usage/log/sink"
import type { Committed } from "../../modules/usage/log/external/event-store"
import type { Connection } from "./connection"
import { propertyTexts, roundDown, selected, standing } from "./sql"

type Row = Record<"edge" | "eventCount" | "lastSequence" | "standing" | "firstAt" | "peak", number> &
  Record<"subject" | "origin" | "integral", string> & {
    texts: string[]
    last: [occurredAt: number, key: string, quantity: number]
  }

/** An edge before every instant, under which the events before the window come together. */
const BEFORE = -1

// Each level times how long it lasted. The events before the window are not collected.
const INTEGRAL = `arraySum(arrayMap((one, next) -> toInt128(one.3) * (next.1 - one.1), arrayPopBack(
  arraySort(groupArrayIf((occurred_ms, key, quantity), stands AND edge != ${BEFORE})) AS steps), arrayPopFront(steps)))`

export async function levels(
  connection: Connection,
  query: LevelQuery,
  committed: Committed,
): Promise<LevelCell[]> {
  const { edges, bySource, byProperties, limit } = query
  const history = { ...query, from: 0 }
  const rows = await connection.rows<Row>(
    `WITH ${standing(history, committed)} AS stands
     SELECT subject, ${bySource ? "source" : "''"} AS origin, ${propertyTexts(byProperties)} AS texts,
       ${roundDown("occurred_ms", [BEFORE, ...edges])} AS edge, count() AS eventCount, max(sequence) AS lastSequence,
       countIf(stands) AS standing, minIf(occurred_ms, stands) AS firstAt, maxIf(quantity, stands) AS peak,
       maxIf((occurred_ms, key, quantity), stands) AS last, toString(${INTEGRAL}) AS integral
     FROM usage_events WHERE ${selected(history, committed)} GROUP BY subject, origin, texts, edge LIMIT ${limit}`,
  )
  const buckets = new Map(edges.map((edge, index) => [edge, index]))
  return rows.map(({ subject, eventCount, lastSequence, firstAt, peak, ...row }) => {
    const [occurredAt, key, quantity] = row.last
    const last = { key: KEY_PREFIX + key, quantity, occurredAt }
    return {
      subject,
      source: bySource ? row.origin : null,
      values: row.texts.map((text) => JSON.parse(text) as unknown),
      bucket: buckets.get(row.edge) ?? OPENING,
      eventCount,
      lastSequence,
      changes: row.standing > 0 ? { firstAt, last, peak, integral: BigInt(row.integral) } : null,
    }
  })
}
