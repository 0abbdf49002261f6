import { formatQuantity } from "../quantities"
import { isBlank } from "../rating/rating"
import type { Line, UsageLine } from "../rating/rating"
import type { PeriodResult } from "../rating/result"
import { decimalsOf } from "../rating/terms"
import { DAY_MS } from "../time"

/** A line of a bill in the words of an order. Its amount is in minor units. */
export type BillItem = { title: string; amount: number; result: PeriodResult; line: Line }

export type UnitOf = (meter: string) => string | undefined

const NAMES = {
  base: "Base fee",
  rounding: "Rounding of usage",
  discount: "Discount",
  minimum: "Top-up to the minimum",
}

const days = new Intl.DateTimeFormat("en-US", { dateStyle: "medium", timeZone: "UTC" })
const times = new Intl.DateTimeFormat("en-US", {
  dateStyle: "medium",
  timeStyle: "short",
  hourCycle: "h23",
  timeZone: "UTC",
})

/** Whole days are named inclusively, as people read them. Any other window has its times. */
function datesOf(from: number, to: number): string {
  return from % DAY_MS === 0 && to % DAY_MS === 0
    ? `${days.format(from)} to ${days.format(to - 1)}`
    : `${times.format(from)} to ${times.format(to)} UTC`
}

function usageOf(line: UsageLine, { terms }: PeriodResult, unitOf: UnitOf): string {
  const where = Object.entries(line.where ?? {}).map(([name, value]) => `${name}: ${value}`)
  const name = where.length > 0 ? `${line.meter} (${where.join(", ")})` : line.meter
  const quantity = formatQuantity(line.quantity, decimalsOf(terms, line.meter))
  const average = line.aggregation === "time_weighted" ? "on average" : undefined
  return `${name}: ${[quantity, unitOf(line.meter), average].filter(Boolean).join(" ")}`
}

function nameOf(line: Line, result: PeriodResult, unitOf: UnitOf): string {
  if (line.type === "usage") return usageOf(line, result, unitOf)
  if (line.type === "credit") return line.paid ? "Prepaid credit" : "Credit"
  return line.type === "base" && line.amount < 0 ? "Unused base fee" : NAMES[line.type]
}

/** The items of these results, which add up to their totals. Usage that cost nothing is still shown. */
export function billItems(results: PeriodResult[], unitOf: UnitOf): BillItem[] {
  return results.flatMap((result) =>
    result.lines
      .filter((line) => (line.type === "usage" ? !isBlank(line) : line.amount !== 0))
      .map((line) => {
        const from = (line.type === "usage" && line.from) || result.from
        const dates = datesOf(Date.parse(from), Date.parse(result.to))
        const title = `${result.revision > 0 ? "Adjustment, " : ""}${nameOf(line, result, unitOf)}, ${dates}`
        return { title, amount: line.amount, result, line }
      }),
  )
}
