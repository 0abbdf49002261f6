import type { ReactNode } from "react"
import { QUOTA_WINDOWS, quotaSchema } from "../../../core/rating/terms"
import type { Quota } from "../../../core/rating/terms"
import { useMeters } from "../../lib/api"
import { useWords } from "../../lib/words"
import { ChoiceField, MeterField, NumberField } from "../common/fields"
import { Rows } from "../common/rows"

const BLANK: Quota = { ...quotaSchema.parse({ meter: "meter", limit: 0 }), meter: "", limit: NaN }

export function QuotaFields({
  quotas,
  onChange,
}: {
  quotas: Quota[]
  onChange: (quotas: Quota[]) => void
}): ReactNode {
  const { t } = useWords()
  const meterNamed = useMeters()
  return (
    <Rows name="quotas" rows={quotas} blank={BLANK} onChange={onChange}>
      {(quota, replace) => (
        <>
          <MeterField
            label={t("common.meter")}
            value={quota.meter}
            onChange={(meter) => replace({ ...quota, meter })}
          />
          <NumberField
            label={t("quotas.limit")}
            required
            decimals={meterNamed(quota.meter).decimals}
            initial={quota.limit}
            onChange={(limit = NaN) => replace({ ...quota, limit })}
          />
          <ChoiceField
            label={t("quotas.per")}
            value={quota.per}
            options={QUOTA_WINDOWS.map((per) => [per, t(`quota.per.${per}`)])}
            onChange={(per) => replace({ ...quota, per: per as Quota["per"] })}
          />
          <ChoiceField
            label={t("quotas.mode")}
            value={quota.mode}
            options={["hard", "soft"].map((mode) => [mode, t(`quota.${mode}`)])}
            onChange={(mode) => replace({ ...quota, mode: mode as Quota["mode"] })}
          />
        </>
      )}
    </Rows>
  )
}
