import { StatusBadge } from "@medusajs/ui"
import type { ReactNode } from "react"
import type { Plan } from "../../../contracts/plans"
import type { Rate, Terms } from "../../../core/rating/terms"
import { currencyOf } from "../../lib/plans"
import { useQuantity } from "../../lib/quantities"
import { useWords, valueText } from "../../lib/words"
import type { Words } from "../../lib/words"
import { Fact } from "../common/section"

export function rateName({ meter, where = {} }: Rate): string {
  const filter = Object.entries(where).map(([name, value]) => `${name}: ${valueText(value)}`)
  return filter.length > 0 ? `${meter} (${filter.join(", ")})` : meter
}

export function baseText({ t, money }: Words, terms: Partial<Terms>): string {
  if (!terms.baseAmount) return "–"
  return `${money(terms.baseAmount, currencyOf(terms))} ${t(`terms.per.${terms.interval ?? "month"}`)}`
}

export function PlanStatus({ plan: { archived, source } }: { plan: Plan }): ReactNode {
  const status = archived ? "archived" : source
  return (
    <StatusBadge color={archived ? "grey" : "green"} className="whitespace-nowrap">
      {useWords().t(`plans.status.${status}`)}
    </StatusBadge>
  )
}

function RatePrice({ rate, currency }: { rate: Rate; currency: string }): ReactNode {
  const { t, money } = useWords()
  const quantity = useQuantity()
  const units = (count: number): string => quantity(rate.meter, count)
  const price = (amount: number, per: number): string =>
    t("rates.price", { amount: money(amount, currency), units: units(per) })
  const steps = (): string[] => {
    if (rate.model === "package")
      return [t("rates.model.package"), price(rate.packageAmount, rate.packageSize)]
    if (!("tiers" in rate)) return [price(rate.unitAmount, rate.perUnits)]
    const tiers = rate.tiers.map(({ upTo, unitAmount, flatAmount }) => {
      const range = upTo === null ? t("tiers.rest") : `${t("tiers.upTo")} ${units(upTo)}`
      return `${range}: ${price(unitAmount, rate.perUnits)}${flatAmount ? ` + ${money(flatAmount, currency)}` : ""}`
    })
    return [t(`rates.model.${rate.model}`), ...tiers]
  }
  return [
    ...steps(),
    rate.perTime && t(`rates.perTime.${rate.perTime}`),
    rate.includedUnits && `${t("rates.includedUnits")}: ${units(rate.includedUnits)}`,
    ...(["minimumAmount", "maximumAmount"] as const).map(
      (key) => rate[key] !== undefined && `${t(`terms.${key}`)}: ${money(rate[key], currency)}`,
    ),
  ].map((text, index) =>
    text ? (
      <span key={index} className="block">
        {text}
      </span>
    ) : null,
  )
}

/** Terms in words, with every price as money. */
export function Prices({ terms }: { terms: Partial<Terms> }): ReactNode {
  const words = useWords()
  const { t, number, money } = words
  const quantity = useQuantity()
  const currency = currencyOf(terms)
  const amount = (value?: number): string | false => value !== undefined && money(value, currency)
  const facts = {
    baseAmount: baseText(words, terms),
    baseTiming: terms.baseTiming && t(`terms.timing.${terms.baseTiming}`),
    usageInterval: terms.usageInterval && t("common.yes"),
    minimumAmount: amount(terms.minimumAmount),
    included: amount(terms.included?.amount),
    periods: terms.included?.periods && number(terms.included.periods),
    discountPercent: terms.discountPercent && number(Math.round(terms.discountPercent * 100), 2),
    spendLimit: amount(terms.spendLimit),
    prepaid: terms.prepaid && t("common.yes"),
    trial: terms.trial && number(terms.trial.days),
  }
  return (
    <>
      {Object.entries(facts).map(([key, text]) =>
        text ? (
          <Fact key={key} label={t(`terms.${key}`)}>
            {text}
          </Fact>
        ) : null,
      )}
      {terms.rates?.map((rate, index) => (
        <Fact key={index} label={rateName(rate)}>
          <RatePrice rate={rate} currency={currency} />
        </Fact>
      ))}
      {terms.quotas?.map(({ meter, limit, per, mode }, index) => (
        <Fact key={index} label={`${t("grant.quota")}: ${meter}`}>
          {quantity(meter, limit)} {t(`quota.per.${per}`)} · {t(`quota.${mode}`)}
        </Fact>
      ))}
    </>
  )
}
