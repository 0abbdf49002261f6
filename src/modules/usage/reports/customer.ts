import type { CustomerUsage } from "../../../contracts/overview"
import { calendarWindow } from "../../../core/calendar"
import { name, parse } from "../../../core/input"
import { isBlank } from "../../../core/rating/rating"
import { iso } from "../../../core/time"
import type { Context } from "../context"
import { databaseNow } from "../database/locks"
import { dayOf } from "../log/postgres/days"
import { meterOptions } from "../options"
import type { Reader } from "./reader"
import { SharedReads } from "./shared-reads"
import type { Subjects } from "./subjects"

/** A subject's usage without what is the shop's own business: events, metadata, overrides and digests. */
export class CustomerView {
  private readonly reads = new SharedReads((subject, signal) =>
    this.context.database.cancelReadsOn(signal, () => this.read(subject)),
  )

  constructor(
    private readonly context: Context,
    private readonly subjects: Subjects,
    private readonly reader: Reader,
  ) {}

  async get(subject: unknown, signal?: AbortSignal): Promise<CustomerUsage> {
    return this.reads.get(parse(name, subject, "subject"), signal)
  }

  private async read(subject: string): Promise<CustomerUsage> {
    const { options, database, log } = this.context
    const { period, preview, quotas, balance, spendLimit } = await this.subjects.get(subject)
    const month = calendarWindow(await databaseNow(database.reads), "month")
    const window = { from: period?.startsAt ?? iso(month.from), to: period?.endsAt ?? iso(month.to) }

    const meters: CustomerUsage["meters"] = []
    const [used] = await log.metersOf(database.reads, [subject])
    for (const meter of used.sort()) {
      const { rows } = await this.reader.breakdown({ meter, subject, ...window, interval: "day" })
      const days = rows.map(({ from, total }) => ({ day: dayOf(Date.parse(from)), total }))
      const { unit = null, decimals = 0 } = meterOptions(options, meter)
      if (days.length > 0) meters.push({ meter, unit, decimals, days })
    }
    const amount = preview && {
      currency: preview.currency,
      total: preview.total,
      lines: preview.lines.filter((line) => !isBlank(line)),
    }
    return { ...window, plan: period?.plan ?? null, quotas, meters, amount, balance, spendLimit }
  }
}
