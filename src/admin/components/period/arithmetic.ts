import type { PeriodPreview } from "../../../contracts/periods"
import type { Pricing } from "../../../core/rating/pricing"
import type { PreviewLine, PreviewUsageLine } from "../../../core/rating/rating"
import type { PeriodResult } from "../../../core/rating/result"
import { billedDecimals } from "../../lib/quantities"
import { DAY_MS } from "../../lib/time"
import type { Words } from "../../lib/words"

/** A result, the preview of one, or a sample. Only a sample has no subject and no dates. */
export type Rated = Pick<PeriodPreview, "currency" | "terms" | "inputs" | "lines" | "total"> &
  Partial<Pick<PeriodResult, "subject" | "from" | "to" | "closedAt" | "revision">>

type Steps = (string | false | null | undefined)[]

// A quantity over time has up to six decimals of its own.
const MILLION = 1_000_000

const millionths = (units: number): bigint =>
  Number.isInteger(units) ? BigInt(units) * BigInt(MILLION) : BigInt(Math.round(units * MILLION))

/** What the steps come to before the fraction of a minor unit is dropped, if there is one. */
function rounding(
  { t, fraction, money }: Words,
  { steps, subtotal }: Pricing,
  currency: string,
): string | false {
  const divisor = BigInt(steps[0].perUnits) * BigInt(MILLION)
  const dividend = steps.reduce(
    (sum, step) => sum + millionths(step.units) * BigInt(step.unitAmount) + BigInt(step.flatAmount) * divisor,
    0n,
  )
  return (
    dividend % divisor !== 0n &&
    t("lines.rounded", { exact: fraction(dividend, divisor, currency), rounded: money(subtotal, currency) })
  )
}

function daysOf({ t, number }: Words, ms: number, cycleMs: number): string {
  const days = (length: number): string => number(Math.round((length / DAY_MS) * 1_000), 3)
  return t("lines.days", { days: days(ms), cycle: days(cycleMs) })
}

/** Null for a period that is charged for its whole cycle. */
function shareOf(words: Words, { inputs }: Rated, ms = inputs?.share.ms ?? 0): string | null {
  return inputs && ms !== inputs.share.cycleMs ? daysOf(words, ms, inputs.share.cycleMs) : null
}

function usageSteps(words: Words, rated: Rated, line: PreviewUsageLine): Steps {
  const { t, number, money } = words
  const { pricing, cumulative } = line
  if (!pricing) return [t("lines.unpriced")]
  const { overTime, prior, includedUnits, prorated, limitedBy } = pricing
  const rate = rated.terms.rates![line.rate!]
  const decimals = billedDecimals(rated.terms, line.meter)
  const amount = (value: number): string => money(value, rated.currency)
  const units = (value: number): string => number(String(millionths(value)), decimals + 6)
  const whole = cumulative ?? line

  const steps = pricing.steps.map(({ units: count, unitAmount, perUnits, flatAmount }) => {
    if (rate.model === "package")
      return t("lines.packages", {
        packages: number(count),
        price: amount(unitAmount),
        size: units(rate.packageSize),
      })
    const per = perUnits === 10 ** decimals ? "" : ` / ${units(perUnits)}`
    return `${units(count)} × ${amount(unitAmount)}${per}${flatAmount ? ` + ${amount(flatAmount)}` : ""}`
  })
  return [
    line.opening && t("lines.carried", { level: units(line.opening.quantity) }),
    pricing.netNegative && t("lines.netNegative"),
    overTime && t(`lines.overTime.${overTime.per}`, { quantity: units(overTime.quantity) }),
    !!prior?.quantity && t("lines.prior", { quantity: units(prior.quantity) }),
    includedUnits > 0 &&
      t("lines.included", {
        quantity: units((overTime ?? whole).quantity + (prior?.quantity ?? 0)),
        included: units(includedUnits),
        billable: units(pricing.billableQuantity),
      }),
    ...steps.map((step, index) => (index > 0 ? `+ ${step}` : step)),
    rounding(words, pricing, rated.currency),
    prorated !== undefined &&
      t("lines.prorated", {
        amount: amount(prorated),
        days: shareOf(words, rated, pricing.proratedMs) ?? "–",
      }),
    limitedBy && t(`lines.limitedBy.${limitedBy}`, { subtotal: amount(prorated ?? pricing.subtotal) }),
    !!prior?.amount && t("lines.lessPrior", { amount: amount(prior.amount) }),
    cumulative &&
      t("lines.lessBilled", { whole: amount(whole.amount), billed: amount(whole.amount - line.amount) }),
  ]
}

function otherSteps(words: Words, rated: Rated, line: Exclude<PreviewLine, PreviewUsageLine>): Steps {
  const { type, amount } = line
  const { t, money } = words
  const { terms, currency, inputs, revision = 0 } = rated
  const days = shareOf(words, rated)
  const forShare = (whole = 0): string =>
    days ? t("lines.forDays", { amount: money(whole, currency), days }) : money(whole, currency)

  if (line.type === "credit")
    return [t(amount > 0 ? "lines.creditBack" : line.paid ? "lines.creditPaid" : "lines.creditFree")]
  if (type === "minimum")
    return [
      t(amount < 0 ? "lines.topUpTakenBack" : "lines.topUp", { minimum: forShare(terms.minimumAmount) }),
    ]
  if (revision > 0) return [t("lines.difference")]
  if (type === "rounding") return [t("lines.fractions")]
  if (type === "discount")
    return [t("lines.percentOff", { percent: words.number(Math.round(terms.discountPercent! * 100), 2) })]
  if (type === "base" && inputs?.advance && amount < 0)
    return [t("lines.unused", { days: daysOf(words, inputs.advance.unusedMs, inputs.advance.cycleMs) })]
  return [type === "base" && days && forShare(terms.baseAmount)]
}

/** How a line's amount came about, a step to a row. */
export function arithmeticOf(words: Words, rated: Rated, line: PreviewLine): string[] {
  const steps = line.type === "usage" ? usageSteps(words, rated, line) : otherSteps(words, rated, line)
  return steps.filter((step) => typeof step === "string")
}
