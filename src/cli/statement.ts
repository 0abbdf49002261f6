import { lineName } from "../core/evidence/differences"
import { formatMoney } from "../core/money"
import { sum } from "../core/numbers"
import { formatQuantity } from "../core/quantities"
import { isWhole, prorated } from "../core/rating/inputs"
import type { Inputs, Share } from "../core/rating/inputs"
import type { PriceStep, Pricing } from "../core/rating/pricing"
import { isBlank } from "../core/rating/rating"
import type { Line, UsageLine } from "../core/rating/rating"
import { IN_ADVANCE } from "../core/rating/result"
import type { PeriodResult } from "../core/rating/result"
import { decimalsOf } from "../core/rating/terms"
import type { EvidenceReport } from "../core/evidence/verify"
import { DAY_MS } from "../core/time"
import { counted, printable } from "./terminal"

const WIDTH = 76

type Money = (amount: number | bigint) => string

function withAmount(label: string, amount: string): string {
  return `${printable(label).padEnd(WIDTH - amount.length - 2)}  ${amount}`
}

/** A quantity over time has up to six decimals of its own. */
function units(quantity: number, decimals: number): string {
  if (Number.isInteger(quantity)) return formatQuantity(quantity, decimals)
  return formatQuantity(Math.round(quantity * 1e6), decimals + 6)
}

function daysOf({ ms, cycleMs }: Share): string {
  const days = (length: number): string =>
    (length / DAY_MS).toLocaleString("en-US", { maximumFractionDigits: 6 })
  return `${days(ms)} of ${days(cycleMs)} days`
}

function quantityOf({ aggregation, property, cumulative, ...line }: UsageLine, decimals: number): string {
  const { quantity, eventCount } = cumulative ?? line
  const how = {
    sum: "the sum of",
    max: "the largest of",
    latest: "the latest of",
    unique: `the distinct values of "${property}" in`,
    time_weighted: "the mean level over time, from",
  }
  return `${formatQuantity(quantity, decimals)}: ${how[aggregation ?? "sum"]} ${counted(eventCount, "event")}`
}

function stepOf(
  { units: count, unitAmount, perUnits, flatAmount }: PriceStep,
  packages: boolean,
  money: Money,
  decimals: number,
): string {
  const per = packages || perUnits === 10 ** decimals ? "" : ` per ${formatQuantity(perUnits, decimals)}`
  const flat = flatAmount === 0 ? "" : ` + ${money(flatAmount)} flat`
  return `${packages ? counted(count, "package") : units(count, decimals)} × ${money(unitAmount)}${per}${flat}`
}

function isRounded({ steps }: Pricing): boolean {
  const micros = sum(
    steps.map((step) => {
      const scaled = Number.isInteger(step.units)
        ? BigInt(step.units) * 1_000_000n
        : BigInt(Math.round(step.units * 1e6))
      return scaled * BigInt(step.unitAmount)
    }),
  )
  return micros % (BigInt(steps[0].perUnits) * 1_000_000n) !== 0n
}

function arithmeticOf(line: UsageLine, { terms, inputs }: PeriodResult, money: Money): string[] {
  const { pricing, cumulative } = line
  const decimals = decimalsOf(terms, line.meter)
  const text = [quantityOf(line, decimals)]
  if (line.opening) {
    const { quantity, occurredAt } = line.opening
    text.push(`with a level of ${formatQuantity(quantity, decimals)} carried in, which was set ${occurredAt}`)
  }
  if (!pricing) return [...text, "no rate prices this usage"]
  const { overTime, prior, includedUnits, limitedBy } = pricing
  if (pricing.netNegative) text.push("corrections outweigh the usage, so it is priced as 0")
  if (overTime) text.push(`over time that is ${units(overTime.quantity, decimals)} for one ${overTime.per}`)
  if (prior?.quantity) text.push(`plus ${units(prior.quantity, decimals)} used earlier in the cycle`)
  if (includedUnits > 0)
    text.push(
      `less ${units(includedUnits, decimals)} included leaves ${units(pricing.billableQuantity, decimals)}`,
    )
  const steps = pricing.steps.map(
    (step, index) => (index > 0 ? "+ " : "") + stepOf(step, pricing.model === "package", money, decimals),
  )
  const rounded = isRounded(pricing) ? ", rounded down" : ""
  text.push(...steps.slice(0, -1), `${steps.at(-1)} = ${money(pricing.subtotal)}${rounded}`)
  if (pricing.prorated !== undefined) {
    const { ms, cycleMs } = inputs!.share
    text.push(`for ${daysOf({ ms: pricing.proratedMs ?? ms, cycleMs })}: ${money(pricing.prorated)}`)
  }
  const whole = (cumulative ?? line).amount
  if (limitedBy === "maximum")
    text.push(`capped at the maximum of ${money(terms.rates![line.rate!].maximumAmount!)}`)
  if (prior?.amount) text.push(`less ${money(prior.amount)} for the earlier usage`)
  if (limitedBy === "minimum") text.push(`raised to the minimum of ${money(whole)}`)
  if (cumulative) text.push(`less ${money(whole - line.amount)} billed before`)
  return text
}

function creditNotes(creditId: string, { credits }: Inputs, money: Money): string[] {
  const { amount, paid, effectiveAt, expiresAt, voids } = credits!.offers.find(
    (offer) => offer.creditId === creditId,
  )!
  return [
    `drawn from ${money(amount)} of ${paid ? "paid" : "free"} credit`,
    `valid from ${effectiveAt}${expiresAt ? ` until ${expiresAt}` : ""}`,
    ...voids.map((voided) => `up to ${money(voided.amount)} of it was voided ${voided.at}`),
  ].map(printable)
}

/** In an adjustment these lines hold differences, which the whole period's figures would not explain. */
function explanationOf(line: Line, result: PeriodResult, money: Money): string[] {
  if (line.type === "usage") return arithmeticOf(line, result, money)
  const { terms, inputs, revision } = result
  if (!inputs || revision > 0) return []
  const { share, advance } = inputs
  switch (line.type) {
    case "base":
      if (advance)
        return [`${daysOf({ ...advance, ms: advance.unusedMs })} were paid in advance and not used`]
      return isWhole(share) ? [] : [`${money(terms.baseAmount!)} for ${daysOf(share)}`]
    case "credit":
      return creditNotes(line.creditId, inputs, money)
    case "rounding":
      return ["the fractions that the lines above left over, together"]
    case "discount":
      return [`${terms.discountPercent}% of the usage`]
    case "minimum":
      return [
        `up to ${money(prorated(terms.minimumAmount, share))}${isWhole(share) ? "" : `, the minimum for ${daysOf(share)}`}`,
      ]
  }
}

function titleOf({ revision, closedAt, to }: PeriodResult): string {
  if (revision === IN_ADVANCE) return `In advance until ${to}, billed ${closedAt}`
  return `Result ${revision}, ${revision === 0 ? "closed" : "adjusted"} ${closedAt}`
}

function resultOf(result: PeriodResult, money: Money): string[] {
  return [
    titleOf(result),
    ...result.lines
      .filter((line) => !isBlank(line))
      .flatMap((line) => [
        withAmount(`  ${lineName(line)}`, money(line.amount)),
        ...explanationOf(line, result, money).map((text) => `      ${text}`),
      ]),
    withAmount("  Total", money(result.total)),
    `  ${result.digest}`,
    "",
  ]
}

/** A verified file as a customer reads it: each line with its arithmetic, and the digests to compare. */
export function statementOf({ results, eventCount }: EvidenceReport): string[] {
  const { subject, from, to, currency } = results[results.length - 1]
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
