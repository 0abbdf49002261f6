import { SUM } from "../../../core/events/selection"
import { EVIDENCE_FORMAT } from "../../../core/evidence/format"
import type { EvidenceRecord } from "../../../core/evidence/format"
import { parseStored } from "../../../core/json"
import { periodOf, usageLines } from "../../../core/rating/result"
import { iso } from "../../../core/time"
import type { Context } from "../context"
import type { EventQuery } from "../log/sink"
import type { StoredResult } from "../periods/results"

const EVENTS_AT_ONCE = 2_000

const line = (record: EvidenceRecord): string => `${JSON.stringify(record)}\n`

/** Reads a page at a time and holds no connection between: the rows below a watermark cannot change. */
export async function* evidenceText(
  { database, log }: Context,
  stored: StoredResult[],
): AsyncGenerator<string> {
  const last = stored[stored.length - 1]
  const { id: periodId, subject, from, to } = periodOf(last.result)
  yield line({ type: "header", format: EVIDENCE_FORMAT, version: last.result.version, periodId })
  for (const { result, hours } of stored) yield line({ type: "result", result, hours })

  let events = 0
  for (const meter of [...new Set(usageLines(last.result.lines).map((usage) => usage.meter))].sort()) {
    const selection = { ...SUM, meter, subject, from, to, match: null, except: [], before: last.watermark }
    const query: EventQuery = { ...selection, after: null, limit: EVENTS_AT_ONCE, withMetadata: false }
    do {
      const page = await log.list(database.reads, query)
      events += page.length
      query.after = page[EVENTS_AT_ONCE - 1] ?? null
      if (page.length === 0) break
      // Emptied, or V8 keeps its rows until the next full collection: 200 MB over a million events.
      yield page
        .splice(0)
        .map((event) =>
          line({
            type: "event",
            key: event.key,
            meter,
            quantity: event.quantity,
            occurredAt: iso(event.occurredAt),
            source: event.source || null,
            properties: parseStored(event.properties),
            revision: stored.find(({ watermark }) => event.sequence < watermark)!.revision,
          }),
        )
        .join("")
    } while (query.after)
  }
  yield line({ type: "end", results: stored.length, events })
}
