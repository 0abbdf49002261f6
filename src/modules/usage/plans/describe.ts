import { formatMoney } from "../../../core/money"
import type { Rate, Terms } from "../../../core/rating/terms"
import type { Plans } from "./plans"

const RATES_SHOWN = 20

/** A line for each plan with its prices as money, so that an amount in the wrong unit is seen before it is billed. */
export function describePlans({ defaultTerms, byName }: Plans): string[] {
  const offered = [...byName.values()].filter(({ archived }) => !archived)
  return [
    ...(defaultTerms ? [`Default terms: ${describePrices(defaultTerms)}`] : []),
    ...offered.map(
      ({ name, versions }) =>
        `Plan "${name}", version ${versions.length}: ${describePrices(versions.at(-1)!.terms)}`,
    ),
  ]
}

function describePrices(terms: Partial<Terms>): string {
  const { currency, baseAmount, minimumAmount, included, spendLimit, rates = [] } = terms
  if (!currency) return "no prices"
  const money = (amount: number): string => formatMoney(amount, currency)
  const priceOf = (rate: Rate): string => {
    if (rate.model === "package")
      return `${money(rate.packageAmount)} for each ${rate.packageSize.toLocaleString("en-US")}`
    const steps = "tiers" in rate ? rate.tiers : [{ unitAmount: rate.unitAmount, flatAmount: 0 }]
    const amounts = steps.map(
      ({ unitAmount, flatAmount }) => (flatAmount ? `${money(flatAmount)} + ` : "") + money(unitAmount),
    )
    return `${amounts.join(" / ")} per ${rate.perUnits.toLocaleString("en-US")}`
  }
  const fixed = Object.entries({
    base: baseAmount,
    minimum: minimumAmount,
    included: included?.amount,
    "spend limit": spendLimit,
  })
  const parts = [
    ...fixed.flatMap(([name, amount]) => (amount ? `${name} ${money(amount)}` : [])),
    ...rates
      .slice(0, RATES_SHOWN)
      .map((rate) => `${rate.meter}${rate.where ? ` ${JSON.stringify(rate.where)}` : ""} ${priceOf(rate)}`),
    ...(rates.length > RATES_SHOWN ? [`${rates.length - RATES_SHOWN} more rates`] : []),
  ]
  return parts.join(", ") || "no prices"
}
