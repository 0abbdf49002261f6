import { exactNumber, sum } from "../numbers"
import { DAY_MS, HOUR_MS } from "../time"
import type { Priced } from "./charges"
import { fraction, isLess, minus, plus, truncated, ZERO } from "./fraction"
import type { Fraction } from "./fraction"
import { isWhole, scaled } from "./inputs"
import type { Inputs, Share } from "./inputs"
import { stepsOf } from "./pricing"
import type { ExactStep, Pricing } from "./pricing"
import { aggregationOf } from "./terms"
import type { FrozenTerms, Rate } from "./terms"

/** One rate's amount before it is truncated, and how it came about. */
export type RateAmount = { exact: Fraction; explain(): Priced }

/** Whether two parts of a cycle add up to the whole. Of the other meters, each part would bill the whole. */
export function addsUp(terms: FrozenTerms, meter: string): boolean {
  return ["sum", "time_weighted"].includes(aggregationOf(terms, meter).aggregation)
}

/** How much of a rate's total makes one unit: 1, or for a level over time the milliseconds of `perTime`. */
function unitOf(terms: FrozenTerms, rate: Rate, { share }: Inputs): bigint {
  if (aggregationOf(terms, rate.meter).aggregation !== "time_weighted") return 1n
  return BigInt({ cycle: share.cycleMs, day: DAY_MS, hour: HOUR_MS }[rate.perTime ?? "cycle"])
}

/** For display alone, to six decimals. */
function shown({ numerator, denominator }: Fraction): number {
  return denominator === 1n ? Number(numerator) : Number((numerator * 1_000_000n) / denominator) / 1e6
}

type Listed = { billable: Fraction; steps: ExactStep[]; amount: Fraction }

function listPrice(rate: Rate, includedUnits: number, total: bigint, unit: bigint): Listed {
  const beyond = total - BigInt(includedUnits) * unit
  const billable = fraction(beyond > 0n ? beyond : 0n, unit)
  const steps = stepsOf(rate, billable)
  const amount = steps.reduce(
    (rest, { units, unitAmount, perUnits }) =>
      plus(rest, fraction(units.numerator * BigInt(unitAmount), units.denominator * BigInt(perUnits))),
    fraction(sum(steps.map(({ flatAmount }) => flatAmount))),
  )
  return { billable, steps, amount }
}

function capped({ maximumAmount }: Rate, amount: Fraction): Fraction {
  if (maximumAmount === undefined) return amount
  return isLess(fraction(maximumAmount), amount) ? fraction(maximumAmount) : amount
}

/** A rate that was added to a running period has only the rest of that period's share. */
function shareOfRate(from: string | undefined, share: Share, periodFrom: number | undefined): Share {
  const late = from === undefined || periodFrom === undefined ? 0 : Date.parse(from) - periodFrom
  return late > 0 ? { ...share, ms: Math.max(0, share.ms - late) } : share
}

/** What `terms.rates[index]` charges for `total` under the rules of version 2. A sum needs no `periodFrom`. */
export function amountOfRate(
  terms: FrozenTerms,
  inputs: Inputs,
  index: number,
  total: bigint,
  periodFrom?: number,
): RateAmount {
  const rate = terms.rates![index]
  const share = shareOfRate(rate.from, inputs.share, periodFrom)
  const unit = unitOf(terms, rate, inputs)
  const includedUnits = inputs.includedUnits?.[index] ?? rate.includedUnits ?? 0
  const priorText = inputs.prior?.totals[index] ?? null
  const prior = BigInt(priorText ?? 0)

  const listed = listPrice(rate, includedUnits, prior + total, unit)
  const isScaled = !isWhole(share) && !addsUp(terms, rate.meter)
  const uncapped = isScaled ? scaled(listed.amount, share) : listed.amount
  const upToNow = capped(rate, uncapped)
  const ofPrior = priorText === null ? ZERO : capped(rate, listPrice(rate, includedUnits, prior, unit).amount)
  const added = isLess(upToNow, ofPrior) ? ZERO : minus(upToNow, ofPrior)
  const minimum = scaled(fraction(rate.minimumAmount ?? 0), share)
  const isRaised = isLess(added, minimum)
  const exact = isRaised ? minimum : added

  const explain = (): Priced => {
    const whole = (amount: Fraction): number =>
      exactNumber(truncated(amount), `The amount for "${rate.meter}"`)
    const pricing: Pricing = {
      model: rate.model ?? "per_unit",
      netNegative: total < 0n,
      includedUnits,
      billableQuantity: shown(listed.billable),
      steps: listed.steps.map((step) => ({ ...step, units: shown(step.units) })),
      subtotal: whole(listed.amount),
      limitedBy: isRaised ? "minimum" : isLess(upToNow, uncapped) ? "maximum" : null,
    }
    if (unit !== 1n)
      pricing.overTime = { per: rate.perTime ?? "cycle", quantity: shown(fraction(total, unit)) }
    if (priorText !== null) pricing.prior = { quantity: shown(fraction(prior, unit)), amount: whole(ofPrior) }
    if (isScaled) pricing.prorated = whole(uncapped)
    if (isScaled && share.ms !== inputs.share.ms) pricing.proratedMs = share.ms
    return { amount: whole(exact), pricing }
  }
  return { exact, explain }
}
