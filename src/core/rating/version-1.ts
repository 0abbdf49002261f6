// The rules of release 0.1.0. Its bills are verified and adjusted here, so what it computes never changes.
import { exactNumber, sum } from "../numbers"
import { totalOf } from "./charges"
import type { Charges, FixedLine, Priced } from "./charges"
import { fraction } from "./fraction"
import { stepsOf } from "./pricing"
import type { FrozenTerms, Rate } from "./terms"

export function price(rate: Rate, quantity: number): Priced {
  const includedUnits = rate.includedUnits ?? 0
  const billableQuantity = Math.max(0, quantity - includedUnits)
  const steps = stepsOf(rate, fraction(billableQuantity)).map((step) => ({
    ...step,
    units: Number(step.units.numerator),
  }))
  const forUnits =
    sum(steps.map((step) => BigInt(step.units) * BigInt(step.unitAmount))) / BigInt(steps[0].perUnits)
  const subtotal = exactNumber(
    forUnits + sum(steps.map((step) => step.flatAmount)),
    `The amount for "${rate.meter}"`,
  )
  const amount = Math.min(Math.max(subtotal, rate.minimumAmount ?? 0), rate.maximumAmount ?? Infinity)
  const limitedBy = amount === subtotal ? null : amount > subtotal ? "minimum" : "maximum"
  const model = rate.model ?? "per_unit"
  return {
    amount,
    pricing: {
      model,
      netNegative: quantity < 0,
      includedUnits,
      billableQuantity,
      steps,
      subtotal,
      limitedBy,
    },
  }
}

export function chargesOfVersion1(terms: FrozenTerms, totals: bigint[]): Charges {
  const before: FixedLine[] = terms.baseAmount ? [{ type: "base", amount: terms.baseAmount }] : []
  const rates = (terms.rates ?? []).map((rate, index) =>
    price(rate, exactNumber(totals[index], `The total of "${rate.meter}"`)),
  )
  const shortfall = (terms.minimumAmount ?? 0) - totalOf([...before, ...rates])
  return { before, rates, after: shortfall > 0 ? [{ type: "minimum", amount: shortfall }] : [] }
}
