import type { ParsedEvent } from "../../../core/events/event"
import { pairId } from "../../../core/quotas/quota"
import { meterOptions } from "../options"
import type { MeterSettings } from "../options"

/** A date further ahead than this is taken to come from before the clock was set back. */
const LONGEST_LEAD_MS = 60_000
const FORGET_EVERY_MS = 1_000

/**
 * The log orders events by their time and then by their key, which is a hash. Where the order decides a total, each
 * event that we date therefore gets a later millisecond than the one before it of its subject and meter.
 */
export class EventOrder {
  private readonly lastDates = new Map<string, number>()
  private forgotAt = 0

  constructor(private readonly options: MeterSettings) {}

  /** The dates that are later than `now`, by position in the call, or null if there are none. */
  datesFor(events: ParsedEvent[], now: number): Map<number, number> | null {
    let dates: Map<number, number> | null = null
    for (let index = 0; index < events.length; index++) {
      const event = events[index]
      if (event.occurredAt != null || !this.needsOrder(event.meter)) continue
      this.forgetPast(now)
      const last = this.lastDates.get(pairId(event)) ?? -Infinity
      const date = last >= now && last < now + LONGEST_LEAD_MS ? last + 1 : now
      this.lastDates.set(pairId(event), date)
      if (date > now) (dates ??= new Map()).set(index, date)
    }
    return dates
  }

  private needsOrder(meter: string): boolean {
    // Nearly every event is of a sum, so an undeclared meter is ruled out first.
    if (!(meter in this.options.meters)) return false
    const { aggregation, carry } = meterOptions(this.options, meter)
    return carry === true || aggregation === "latest"
  }

  private forgetPast(now: number): void {
    if (Math.abs(now - this.forgotAt) < FORGET_EVERY_MS) return
    this.forgotAt = now
    for (const [pair, date] of this.lastDates) if (date < now - FORGET_EVERY_MS) this.lastDates.delete(pair)
  }
}
