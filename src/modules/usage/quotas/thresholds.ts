import type { KeyedEvent } from "../../../core/events/event"
import { pairId } from "../../../core/quotas/quota"
import type { Pair } from "../../../core/quotas/quota"
import type { Context } from "../context"
import type { WriteStatus } from "../log/log-writer"
import { reviewAccounts } from "./accounts"

const AT_ONCE = 500

/** Looks for thresholds reached by usage that no quota call decided: `record`, `settle` and metered tables. */
export class ThresholdWatch {
  private readonly configured: string[]
  private watched: Set<string>
  private readonly raised = new Map<string, Pair>()

  constructor(private readonly context: Context) {
    const { billing, plans } = context.options
    this.configured = [billing, ...Object.values(plans)]
      .flatMap((terms) => terms.quotas ?? [])
      .map(({ meter }) => meter)
    this.watched = new Set(this.configured)
  }

  /** Meters that have a counter are watched too: an override may be their only quota. */
  watch(counted: string[]): void {
    this.watched = new Set([...this.configured, ...counted])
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
        await reviewAccounts(this.context, this.context.database.reads, pairs.slice(start, start + AT_ONCE))
      } catch (error) {
        for (const pair of pairs.slice(start)) this.add(pair)
        throw error
      }
    }
    if (pairs.length > 0) await this.context.outbox.deliver()
  }
}
