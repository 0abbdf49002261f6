import { LRUCache } from "lru-cache"
import { nextChangeOf } from "../../../core/credits/standing"
import type { Records } from "../../../core/credits/standing"
import type { Context } from "../context"
import { QUEUE_BYTES } from "../context/memory"
import type { Sql } from "../database/sql"
import type { Plans } from "../plans/plans"
import type { StoredBook } from "./books"
import { readRecords } from "./records"

/** A credit, a draw, or a rate in one stretch. */
const ENTRY_BYTES = 300

type Kept = { version: string; plans: Plans; records: Records }

function bytesOf({ records: { credits, draws, periods } }: Kept): number {
  const totals = periods.flatMap(({ stretches }) => stretches.flatMap((stretch) => stretch.totals))
  return ENTRY_BYTES * (4 + credits.length + draws.length + totals.length)
}

/** Spares a balance that is asked for again, with nothing changed, the reading of its totals. */
export class RecentRecords {
  private readonly kept = new LRUCache<number, Kept>({
    maxSize: Math.floor(QUEUE_BYTES / 8),
    sizeCalculation: bytesOf,
  })

  constructor(private readonly context: Context) {}

  /** Not inside a transaction that writes, whose stamp stays the same from one change to the next. */
  async read(sql: Sql, plans: Plans, book: StoredBook, now: number): Promise<Records> {
    const version = JSON.stringify([book.stamp, book.pending.map(({ periodId }) => periodId)])
    const kept = this.kept.get(book.subjectId)
    if (kept?.version === version && kept.plans === plans) {
      if (now >= kept.records.now && now < nextChangeOf(kept.records)) return { ...kept.records, now }
    }
    const [records] = await readRecords(this.context, sql, plans, [book], now)
    // Another sink's appends stamp no wallet.
    if (book.stamp !== null && this.context.log.sinkIds.length === 1)
      this.kept.set(book.subjectId, { version, plans, records })
    return records
  }
}
