import type { ReactNode } from "react"
import { TIME_UNITS } from "../../../core/rating/terms"
import type { Rate } from "../../../core/rating/terms"
import { useMeter } from "../../lib/api"
import { useWords } from "../../lib/words"
import { ChoiceField, InputField, MeterField, MoneyField, NumberField } from "../common/fields"
import { Rows } from "../common/rows"

const MODELS = ["per_unit", "graduated", "volume", "package"] as const
const BLANK_TIER = { upTo: null as number | null, unitAmount: NaN, flatAmount: 0 }

type Props = { rate: Rate; currency: string; onChange: (rate: Rate) => void }

/** Keeps what the two models have in common. NaN stands for a number that is still to be typed. */
function withModel(rate: Rate, model: (typeof MODELS)[number], oneUnit: number): Rate {
  const { meter, where, includedUnits, minimumAmount, maximumAmount, perTime } = rate
  const shared = { meter, where, includedUnits, minimumAmount, maximumAmount, perTime }
  const perUnits = "perUnits" in rate ? rate.perUnits : oneUnit
  if (model === "package") return { ...shared, model, packageSize: NaN, packageAmount: NaN }
  if (model === "per_unit") return { ...shared, unitAmount: NaN, perUnits }
  return { ...shared, model, perUnits, tiers: "tiers" in rate ? rate.tiers : [BLANK_TIER] }
}

/** Text that is not JSON is passed on as it is, for the check of the terms to refuse. */
function readFilter(text: string): Rate["where"] {
  try {
    return text.trim() ? JSON.parse(text) : undefined
  } catch {
    return text as never
  }
}

function PriceFields({ rate, currency, onChange }: Props): ReactNode {
  const { t } = useWords()
  const units = { decimals: useMeter(rate.meter).decimals, min: 1 }
  const price = { label: t("rates.unitAmount"), currency, required: true }
  if (rate.model === "package")
    return (
      <>
        <MoneyField
          {...price}
          initial={rate.packageAmount}
          onChange={(packageAmount = NaN) => onChange({ ...rate, packageAmount })}
        />
        <NumberField
          {...units}
          required
          label={t("rates.packageSize")}
          initial={rate.packageSize}
          onChange={(packageSize = NaN) => onChange({ ...rate, packageSize })}
        />
      </>
    )
  const perUnits = (
    <NumberField
      {...units}
      required
      label={t("rates.perUnits")}
      initial={rate.perUnits}
      onChange={(count = NaN) => onChange({ ...rate, perUnits: count })}
    />
  )
  if (!("tiers" in rate))
    return (
      <>
        <MoneyField
          {...price}
          initial={rate.unitAmount}
          onChange={(unitAmount = NaN) => onChange({ ...rate, unitAmount })}
        />
        {perUnits}
      </>
    )
  return (
    <>
      {perUnits}
      <Rows
        name="tiers"
        rows={rate.tiers}
        blank={BLANK_TIER}
        addAt={Math.max(0, rate.tiers.length - 1)}
        onChange={(tiers) => onChange({ ...rate, tiers })}
      >
        {(tier, replace) => (
          <>
            <NumberField
              {...units}
              label={t("tiers.upTo")}
              placeholder={t("tiers.rest")}
              initial={tier.upTo}
              onChange={(upTo) => replace({ ...tier, upTo: upTo ?? null })}
            />
            <MoneyField
              {...price}
              initial={tier.unitAmount}
              onChange={(unitAmount = NaN) => replace({ ...tier, unitAmount })}
            />
            <MoneyField
              label={t("tiers.flatAmount")}
              currency={currency}
              initial={tier.flatAmount}
              onChange={(flatAmount = 0) => replace({ ...tier, flatAmount })}
            />
          </>
        )}
      </Rows>
    </>
  )
}

export function RateFields(props: Props): ReactNode {
  const { t } = useWords()
  const { rate, currency, onChange } = props
  const { decimals, aggregation } = useMeter(rate.meter)
  return (
    <>
      <MeterField
        label={t("common.meter")}
        value={rate.meter}
        onChange={(meter) => onChange({ ...rate, meter })}
      />
      <InputField
        label={t("rates.where")}
        placeholder='{"model": "large"}'
        defaultValue={JSON.stringify(rate.where)}
        onChange={({ target }) => onChange({ ...rate, where: readFilter(target.value) })}
      />
      <ChoiceField
        label={t("rates.model.label")}
        value={rate.model ?? "per_unit"}
        options={MODELS.map((model) => [model, t(`rates.model.${model}`)])}
        onChange={(model) => onChange(withModel(rate, model as (typeof MODELS)[number], 10 ** decimals))}
      />
      <NumberField
        label={t("rates.includedUnits")}
        decimals={decimals}
        initial={rate.includedUnits}
        onChange={(includedUnits) => onChange({ ...rate, includedUnits })}
      />
      <PriceFields key={rate.model ?? "per_unit"} {...props} />
      {(["minimumAmount", "maximumAmount"] as const).map((key) => (
        <MoneyField
          key={key}
          label={t(`terms.${key}`)}
          currency={currency}
          initial={rate[key]}
          onChange={(amount) => onChange({ ...rate, [key]: amount })}
        />
      ))}
      {(aggregation === "time_weighted" || rate.perTime) && (
        <ChoiceField
          label={t("rates.perTime.label")}
          value={rate.perTime ?? "cycle"}
          options={TIME_UNITS.map((unit) => [unit, t(`rates.perTime.${unit}`)])}
          onChange={(unit) =>
            onChange({ ...rate, perTime: unit === "cycle" ? undefined : (unit as Rate["perTime"]) })
          }
        />
      )}
    </>
  )
}
