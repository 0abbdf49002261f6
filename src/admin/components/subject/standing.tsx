import type { ReactNode } from "react"
import type { SubjectOverview } from "../../../contracts/periods"
import type { QuotaState } from "../../../contracts/quotas"
import { periodUrl, planUrl } from "../../lib/url"
import { useQuantity } from "../../lib/quantities"
import { useWords } from "../../lib/words"
import { Gauge } from "../common/figures"
import { Fact, TextLink } from "../common/section"

const NEARLY_USED = 0.8

export function Quota({ quota }: { quota: QuotaState }): ReactNode {
  const { t, moment } = useWords()
  const quantity = useQuantity()
  const { meter, per, mode, limit, granted, reserved, remaining } = quota
  const used = quota.used - quota.corrected
  const share = limit === 0 ? 1 : (used + reserved) / limit
  const tone =
    remaining === 0 ? "bg-ui-tag-red-icon" : share >= NEARLY_USED ? "bg-ui-tag-orange-icon" : undefined
  const notes = [
    t(`quota.${mode}`),
    granted > 0 && t("quota.granted", { quantity: quantity(meter, granted) }),
    reserved > 0 && t("quota.reserved", { quantity: quantity(meter, reserved) }),
    t("quota.resets", { time: moment(quota.resetsAt) }),
  ]
  return (
    <div className="txt-compact-small flex flex-col gap-y-1.5">
      <div className="flex flex-wrap justify-between gap-x-3">
        <span className="min-w-0 wrap-anywhere">
          {meter} <span className="text-ui-fg-muted">{t(`quota.per.${per}`)}</span>
        </span>
        <span className="text-ui-fg-subtle shrink-0 tabular-nums">
          {quantity(meter, used)} / {quantity(meter, limit)}
        </span>
      </div>
      <Gauge label={meter} share={share} tone={tone} />
      <span className="text-ui-fg-muted txt-compact-xsmall">{notes.filter(Boolean).join(" · ")}</span>
    </div>
  )
}

/** A subject's plan, running period, amount so far and quotas. */
export function Standing({
  overview: { subscription, period, preview, quotas, balance, spendLimit },
}: {
  overview: SubjectOverview
}): ReactNode {
  const { t, span, money, instant } = useWords()
  const { pending, endsAt } = subscription ?? {}
  return (
    <>
      <Fact label={t("common.plan")}>
        {subscription ? (
          <TextLink to={planUrl(subscription.plan)}>{subscription.plan}</TextLink>
        ) : (
          t("subject.noPlan")
        )}
      </Fact>
      {pending && (
        <Fact label={t("subject.nextPlan")}>
          {t("subject.planFrom", { plan: pending.plan, time: instant(pending.startsAt) })}
        </Fact>
      )}
      {endsAt && <Fact label={t("subject.ends")}>{instant(endsAt)}</Fact>}
      <Fact label={t("subject.period")}>
        {period ? (
          <TextLink to={periodUrl(period.id)}>{span({ from: period.startsAt, to: period.endsAt })}</TextLink>
        ) : (
          t("subject.noPeriod")
        )}
      </Fact>
      {preview && (
        <Fact label={t("period.soFar")}>
          <span className="text-ui-fg-base font-medium">{money(preview.total, preview.currency)}</span>
        </Fact>
      )}
      {balance?.currency && (
        <Fact label={t("credits.available")}>
          <span className={balance.available < 0 ? "text-ui-fg-error" : undefined}>
            {money(balance.available, balance.currency)}
          </span>
          {balance.reserved > 0 &&
            ` · ${t("quota.reserved", { quantity: money(balance.reserved, balance.currency) })}`}
        </Fact>
      )}
      {spendLimit && (
        <Fact label={t("terms.spendLimit")}>
          {t("limits.spent", {
            spent: money(spendLimit.spent, spendLimit.currency),
            limit: money(spendLimit.limit, spendLimit.currency),
          })}
        </Fact>
      )}
      {quotas.map((quota, index) => (
        <div key={index} className="px-6 py-3">
          <Quota quota={quota} />
        </div>
      ))}
    </>
  )
}
