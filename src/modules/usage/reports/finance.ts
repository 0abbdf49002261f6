import { costBySchema, revenueSchema } from "../../../contracts/finance"
import type { CostBreakdown, Revenue } from "../../../contracts/finance"
import type { PeriodPreview } from "../../../contracts/periods"
import { MAX_BREAKDOWN_ROWS } from "../../../contracts/reading"
import { calendarWindow } from "../../../core/calendar"
import { UsageError } from "../../../core/errors"
import { matches } from "../../../core/events/selection"
import { parse } from "../../../core/input"
import { canonicalJson } from "../../../core/json"
import { allocate } from "../../../core/rating/allocation"
import { totalOf } from "../../../core/rating/charges"
import { lineSelections } from "../../../core/rating/rating"
import type { LineSelection } from "../../../core/rating/rating"
import { contains, iso } from "../../../core/time"
import type { Closing } from "../billing/closing"
import type { Context } from "../context"
import { creditMovements } from "../credits/movements"
import { databaseNow } from "../database/locks"
import { revenueRows } from "../periods/revenue"

/** By the index of a rate, and then by the JSON text of the property's value. */
type Quantities = Map<number | null, Map<string, bigint>>

export class Finance {
  constructor(
    private readonly context: Context,
    private readonly closing: Closing,
  ) {}

  async revenue(input: unknown): Promise<Revenue> {
    const { month } = parse(revenueSchema, input)
    const sql = this.context.database.reads
    const now = await databaseNow(sql)
    const window = calendarWindow(month ? Date.parse(month) : now, "month")
    const rows = await revenueRows(sql, window)
    const totals = [...Map.groupBy(rows, ({ currency }) => currency)].map(([currency, own]) => ({
      currency,
      amount: totalOf(own),
    }))
    return {
      from: iso(window.from),
      to: iso(window.to),
      totals,
      rows,
      credits: await creditMovements(sql, window, now),
    }
  }

  /** Each line of a sum is shared out by quantity, so that allowances and tiers benefit all groups alike. */
  async costBy(input: unknown): Promise<CostBreakdown> {
    const { periodId, property } = parse(costBySchema, input)
    const preview = await this.closing.preview(periodId)
    const quantities = await this.quantitiesBy(preview, property)
    const amounts = new Map<string, number>()
    for (const line of preview.lines) {
      const own = line.type === "usage" ? quantities.get(line.rate) : undefined
      if (!own || own.values().reduce((sum, total) => sum + total) <= 0n) continue
      const shares = allocate(line.amount, [...own.values()])
      own.keys().forEach((value, index) => amounts.set(value, (amounts.get(value) ?? 0) + shares[index]))
    }
    const groups = [...amounts]
      .sort(([leftValue, left], [rightValue, right]) => right - left || (leftValue < rightValue ? -1 : 1))
      .map(([value, amount]) => ({ value: JSON.parse(value) as unknown, amount }))
    const { currency, total } = preview
    return { periodId, currency, groups, shared: total - totalOf(groups), total }
  }

  /** One read for each meter, grouped by the property and by all that its rates go by. */
  private async quantitiesBy(
    { subject, terms, ...preview }: PeriodPreview,
    property: string,
  ): Promise<Quantities> {
    const { database, log } = this.context
    const period = { subject, terms, from: Date.parse(preview.from), to: Date.parse(preview.to) }
    const sums = lineSelections(period, []).filter(({ aggregation }) => aggregation === "sum")
    const quantities: Quantities = new Map()
    for (const rates of Map.groupBy(sums, ({ meter }) => meter).values()) {
      const names = [...new Set([property, ...rates.flatMap(({ match }) => Object.keys(match ?? {}))])]
      const edges = [...new Set([period.from, period.to, ...rates.map(({ from }) => from)])].sort(
        (a, b) => a - b,
      )
      const whole: LineSelection = { ...rates[0], from: period.from, match: null, except: [] }
      const cells = await log.breakdown(database.reads, {
        ...whole,
        edges,
        bySubject: false,
        byProperties: names,
        limit: MAX_BREAKDOWN_ROWS + 1,
      })
      if (cells.length > MAX_BREAKDOWN_ROWS)
        throw new UsageError(
          "too_large",
          `property: "${property}" gives more than ${MAX_BREAKDOWN_ROWS} groups`,
        )
      // In order, so that the same groups get the odd units each time.
      const named = cells
        .map((cell) => ({ ...cell, value: canonicalJson(cell.values[0]) }))
        .sort((a, b) => (a.value < b.value ? -1 : 1))
      for (const { bucket, values, value, total } of named) {
        const properties = Object.fromEntries(names.map((name, index) => [name, values[index]]))
        const line = rates.find(
          (rate) => contains(rate, edges[bucket]) && matches(properties, rate.match ?? {}),
        )
        if (!line) continue
        const own = quantities.getOrInsert(line.rate, new Map())
        own.set(value, (own.get(value) ?? 0n) + total)
      }
    }
    return quantities
  }
}
