import type { KeyedEvent } from "../../../core/events/event"
import { pairId } from "../../../core/quotas/quota"
import type { Pair } from "../../../core/quotas/quota"
import type { Context } from "../context"
import type { WriteStatus } from "../log/log-writer"
import { reviewAccounts } from "./accounts"
import { countedMeters } from "./store"

const AT_ONCE = 500

/** Looks for thresholds reached by usage that no quota call decided: `record`, `settle` and metered tables. */
export class ThresholdWatch {
  private watched: Set<string>
  private readonly raised = new Map<string, Pair>()

  constructor(private readonly context: Context) {
    this.watched = new Set(context.plans.lastRead.allQuotas.map(({ meter }) => meter))
  }

  /** Meters that have a counter are watched too: an override may be their only quota. */
  async findMeters(): Promise<void> {
    const { database, plans } = this.context
    const { allQuotas } = await plans.read(database.checks)
    this.watched = new Set([
      ...allQuotas.map(({ meter }) => meter),
      ...(await countedMeters(database.checks)),
    ])
  }

  add({ subject, meter }: Pair): void {
    this.watched.add(meter)
    this.raised.set(pairId({ subject, meter }), { subject, meter })
  }

  note(events: KeyedEvent[], statuses: WriteStatus[]): void {
    if (this.watched.size === 0) return
    events.forEach((event, index) => {
      if (statuses[index] === "written" && this.watched.has(event.meter)) this.add(event)
    })
  }

  async check(): Promise<void> {
    const pairs = [...this.raised.values()]
    this.raised.clear()
    for (let start = 0; start < pairs.length; start += AT_ONCE) {
      try {
        await reviewAccounts(this.context, this.context.database.writes, pairs.slice(start, start + AT_ONCE))
      } catch (error) {
        for (const pair of pairs.slice(start)) this.add(pair)
        throw error
      }
    }
    if (pairs.length > 0) await this.context.outbox.deliver()
  }
}
