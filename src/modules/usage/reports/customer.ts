import { calendarWindow } from "../../../core/calendar"
import type { CustomerUsage } from "../../../contracts/overview"
import { iso } from "../../../core/time"
import type { Context } from "../context"
import { databaseNow } from "../database/locks"
import { meterOptions } from "../options"
import type { Subjects } from "./subjects"
import type { Reader } from "./reader"
import { dayOf } from "./days"

/** A subject's usage without what is the shop's own business: events, metadata, overrides and digests. */
export class CustomerView {
  constructor(
    private readonly context: Context,
    private readonly subjects: Subjects,
    private readonly reader: Reader,
  ) {}

  async get(given: unknown): Promise<CustomerUsage> {
    const { options, database, sinks } = this.context
    const { subject, period, preview, quotas } = await this.subjects.get(given)
    const month = calendarWindow(await databaseNow(database.reads), "month")
    const window = { from: period?.startsAt ?? iso(month.from), to: period?.endsAt ?? iso(month.to) }

    const meters: CustomerUsage["meters"] = []
    const [used] = await sinks.metersOf(database.reads, [subject])
    for (const meter of used.sort()) {
      const { rows } = await this.reader.breakdown({ meter, subject, ...window, interval: "day" })
      const days = rows.map(({ from, total }) => ({ day: dayOf(Date.parse(from)), total }))
      if (days.length > 0) meters.push({ meter, unit: meterOptions(options, meter).unit ?? null, days })
    }
    const amount = preview && { currency: preview.currency, total: preview.total }
    return { ...window, plan: period?.plan ?? null, quotas, meters, amount }
  }
}
