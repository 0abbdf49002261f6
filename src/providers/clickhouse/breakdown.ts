import type { BreakdownCell, BreakdownQuery } from "../../modules/usage/log/sink"
import type { Committed } from "../../modules/usage/log/external/event-store"
import type { Connection } from "./connection"
import { propertyTexts, roundDown, selected, totalOf } from "./sql"

type Cell = {
  edge: number
  owner: string
  origin: string
  texts: string[]
  total: string
  eventCount: number
}

export async function breakdown(
  connection: Connection,
  query: BreakdownQuery,
  committed: Committed,
): Promise<BreakdownCell[]> {
  const { edges, bySubject, bySource, byProperties, limit } = query
  const cells = await connection.rows<Cell>(
    `SELECT ${roundDown("occurred_ms", edges)} AS edge, ${bySubject ? "subject" : "''"} AS owner,
       ${bySource ? "source" : "''"} AS origin, ${propertyTexts(byProperties)} AS texts,
       ${totalOf(query, committed)} AS total,
       count() AS eventCount
     FROM usage_events WHERE ${selected(query, committed)} GROUP BY edge, owner, origin, texts LIMIT ${limit}`,
  )
  const buckets = new Map(edges.map((edge, index) => [edge, index]))
  return cells.map(({ edge, owner, origin, texts, total, eventCount }) => ({
    bucket: buckets.get(edge)!,
    subject: bySubject ? owner : null,
    source: bySource ? origin : null,
    values: texts.map((text) => JSON.parse(text) as unknown),
    total: BigInt(total),
    eventCount,
  }))
}
