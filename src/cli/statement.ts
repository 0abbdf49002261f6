import { lineName } from "../core/evidence/differences"
import { formatMoney } from "../core/money"
import { sum } from "../core/numbers"
import { formatQuantity } from "../core/quantities"
import type { PriceStep } from "../core/rating/pricing"
import type { Line, UsageLine } from "../core/rating/rating"
import type { PeriodResult } from "../core/rating/result"
import { decimalsOf } from "../core/rating/terms"
import type { EvidenceReport } from "../core/evidence/verify"
import { counted, printable } from "./terminal"

const WIDTH = 76

type Money = (amount: number | bigint) => string

function withAmount(label: string, amount: string): string {
  return `${printable(label).padEnd(WIDTH - amount.length - 2)}  ${amount}`
}

function quantityOf({ aggregation, property, cumulative, ...line }: UsageLine, decimals: number): string {
  const { quantity, eventCount } = cumulative ?? line
  const how = {
    sum: "the sum of",
    max: "the largest of",
    latest: "the latest of",
    unique: `the distinct values of "${property}" in`,
  }
  return `${formatQuantity(quantity, decimals)}: ${how[aggregation ?? "sum"]} ${counted(eventCount, "event")}`
}

function stepOf(
  { units, unitAmount, perUnits, flatAmount }: PriceStep,
  packages: boolean,
  money: Money,
  decimals: number,
): string {
  const per = packages || perUnits === 10 ** decimals ? "" : ` per ${formatQuantity(perUnits, decimals)}`
  const flat = flatAmount === 0 ? "" : ` + ${money(flatAmount)} flat`
  return `${packages ? counted(units, "package") : formatQuantity(units, decimals)} × ${money(unitAmount)}${per}${flat}`
}

function arithmeticOf(line: UsageLine, money: Money, decimals: number): string[] {
  const { pricing, cumulative } = line
  const text = [quantityOf(line, decimals)]
  if (!pricing) return [...text, "no rate prices this usage"]
  if (pricing.netNegative) text.push("corrections outweigh the usage, so it is priced as 0")
  if (pricing.includedUnits > 0) {
    const included = formatQuantity(pricing.includedUnits, decimals)
    text.push(`less ${included} included leaves ${formatQuantity(pricing.billableQuantity, decimals)}`)
  }
  const steps = pricing.steps.map(
    (step, index) => (index > 0 ? "+ " : "") + stepOf(step, pricing.model === "package", money, decimals),
  )
  const exact = sum(pricing.steps.map((step) => BigInt(step.units) * BigInt(step.unitAmount)))
  const rounded = exact % BigInt(pricing.steps[0].perUnits) === 0n ? "" : ", rounded down"
  text.push(...steps.slice(0, -1), `${steps.at(-1)} = ${money(pricing.subtotal)}${rounded}`)
  const whole = (cumulative ?? line).amount
  if (pricing.limitedBy) {
    text.push(
      `${pricing.limitedBy === "minimum" ? "raised to the minimum" : "capped at the maximum"} of ${money(whole)}`,
    )
  }
  if (cumulative) text.push(`less ${money(whole - line.amount)} billed before`)
  return text
}

function isUnchanged(line: Line): boolean {
  return line.type === "usage" && line.cumulative !== undefined && line.eventCount === 0 && line.amount === 0
}

function resultOf({ revision, closedAt, terms, lines, total, digest }: PeriodResult, money: Money): string[] {
  return [
    `Result ${revision}, ${revision === 0 ? "closed" : "adjusted"} ${closedAt}`,
    ...lines
      .filter((line) => !isUnchanged(line))
      .flatMap((line) => [
        withAmount(`  ${lineName(line)}`, money(line.amount)),
        ...(line.type === "usage"
          ? arithmeticOf(line, money, decimalsOf(terms, line.meter)).map((text) => `      ${text}`)
          : []),
      ]),
    withAmount("  Total", money(total)),
    `  ${digest}`,
    "",
  ]
}

/** A verified file as a customer reads it: each line with its arithmetic, and the digests to compare. */
export function statementOf({ results, eventCount }: EvidenceReport): string[] {
  const [{ subject, from, to, currency }] = results
  const money: Money = (amount) => formatMoney(amount, currency)
  const total = withAmount("All results", money(sum(results.map((result) => result.total))))
  return [
    `Subject  ${subject}`,
    `Period   from ${from} until ${to}`,
    "",
    ...results.flatMap((result) => resultOf(result, money)),
    ...(results.length > 1 ? [total, ""] : []),
    `VERIFIED: every amount and digest follows from the ${counted(eventCount, "event")} in this file.`,
    "Compare each uper_ digest with your invoice: if they are equal, this is what was billed.",
  ]
}
