import { Heading } from "@medusajs/ui"
import { useState } from "react"
import type { ReactNode } from "react"
import { BILLING_INTERVALS } from "../../../core/calendar"
import type { Rate, Terms } from "../../../core/rating/terms"
import { useWords } from "../../lib/words"
import { CheckField, ChoiceField, CurrencyField, MoneyField, NumberField } from "../common/fields"
import { FIELD_GRID, Rows } from "../common/rows"
import { QuotaFields } from "./quota-fields"
import { RateFields } from "./rate-fields"

const BLANK_RATE: Rate = { meter: "", unitAmount: NaN, perUnits: 1 }

type Props = { terms: Partial<Terms>; onChange: (terms: Partial<Terms>) => void }

/** Keys that have no field here, such as a trial's own rates, stay as they are. */
export function TermsFields({ terms, onChange }: Props): ReactNode {
  const { t } = useWords()
  const { currency = "", included, trial, discountPercent, rates = [] } = terms
  // Replacing a number empties its field for a moment, which must not lose the keys beside it.
  const [first] = useState(terms)
  const set = (change: Partial<Terms>): void => onChange({ ...terms, ...change })
  const moneyField = (key: "baseAmount" | "minimumAmount" | "spendLimit"): ReactNode => (
    <MoneyField
      label={t(`terms.${key}`)}
      currency={currency}
      initial={terms[key]}
      onChange={(amount) => set({ [key]: amount })}
    />
  )
  const mayBillMonthly = terms.interval === "year" && terms.baseTiming === "advance"
  return (
    <>
      <div className={FIELD_GRID}>
        <CurrencyField
          label={t("common.currency")}
          value={currency}
          onChange={(code) => set({ currency: code || undefined })}
        />
        {moneyField("baseAmount")}
        <ChoiceField
          label={t("terms.interval")}
          value={terms.interval ?? "month"}
          options={BILLING_INTERVALS.map((one) => [one, t(`terms.per.${one}`)])}
          onChange={(interval) => set({ interval: interval as Terms["interval"] })}
        />
        <ChoiceField
          label={t("terms.baseTiming")}
          value={terms.baseTiming ?? "arrears"}
          options={["arrears", "advance"].map((one) => [one, t(`terms.timing.${one}`)])}
          onChange={(timing) => set({ baseTiming: timing as Terms["baseTiming"] })}
        />
        {moneyField("minimumAmount")}
        {moneyField("spendLimit")}
        <NumberField
          label={t("terms.discountPercent")}
          decimals={2}
          max={10_000}
          initial={discountPercent && Math.round(discountPercent * 100)}
          onChange={(hundredths) => set({ discountPercent: hundredths && hundredths / 100 })}
        />
        <NumberField
          label={t("terms.trial")}
          min={1}
          initial={trial?.days}
          onChange={(days) => set({ trial: days === undefined ? undefined : { ...first.trial, days } })}
        />
        <MoneyField
          label={t("terms.included")}
          currency={currency}
          initial={included?.amount}
          onChange={(amount) =>
            set({ included: amount === undefined ? undefined : { ...(included ?? first.included), amount } })
          }
        />
        {included && (
          <NumberField
            label={t("terms.periods")}
            min={1}
            placeholder="1"
            initial={included.periods}
            onChange={(periods) => set({ included: { ...included, periods } })}
          />
        )}
      </div>
      <CheckField
        label={t("terms.prepaid")}
        checked={!!terms.prepaid}
        onChange={(prepaid) => set({ prepaid: prepaid || undefined })}
      />
      {(mayBillMonthly || terms.usageInterval) && (
        <CheckField
          label={t("terms.usageInterval")}
          checked={!!terms.usageInterval}
          onChange={(monthly) => set({ usageInterval: monthly ? "month" : undefined })}
        />
      )}
      <Heading level="h2">{t("rates.title")}</Heading>
      <p className="text-ui-fg-subtle">{t("rates.hint")}</p>
      <Rows
        name="rates"
        ordered
        rows={rates}
        blank={BLANK_RATE}
        onChange={(changed) => set({ rates: changed })}
      >
        {(rate, replace) => <RateFields rate={rate} currency={currency} onChange={replace} />}
      </Rows>
      <Heading level="h2">{t("quotas.title")}</Heading>
      <QuotaFields quotas={terms.quotas ?? []} onChange={(quotas) => set({ quotas })} />
    </>
  )
}
