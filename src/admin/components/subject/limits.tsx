import { useState } from "react"
import type { ReactNode } from "react"
import type { SubjectLimits } from "../../../contracts/limits"
import type { SubjectOverview } from "../../../contracts/periods"
import { get, post } from "../../lib/api"
import { useWords } from "../../lib/words"
import { done, isSame, Refusal, unchanged } from "../../lib/write"
import type { Outcome } from "../../lib/write"
import { ActionForm } from "../common/actions"
import { MoneyField } from "../common/fields"
import { QuotaFields } from "../plans/quota-fields"
import type { SubjectActionProps } from "./actions"

/** The limits that this form sets. The customer's own spend limit is theirs to change. */
const limitsOf = ({ limits }: SubjectOverview): Pick<SubjectLimits, "quotas" | "spendLimit"> => ({
  quotas: limits?.quotas ?? [],
  spendLimit: limits?.spendLimit ?? null,
})

export function LimitsForm({ overview, onClose }: SubjectActionProps): ReactNode {
  const { t, money, instant } = useWords()
  const { subject } = overview
  const [opened] = useState(() => limitsOf(overview))
  const [limits, setLimits] = useState(opened)
  const currency = overview.period?.currency ?? overview.spendLimit?.currency
  const customers = overview.limits?.customerSpendLimit ?? null

  const submit = async (): Promise<Outcome> => {
    const current = limitsOf(await get<SubjectOverview>("/subject", { subject }))
    if (isSame(current, limits)) return unchanged(t("limits.same"))
    if (!isSame(current, opened)) throw new Refusal(t("limits.overtaken"))
    // The server keeps a quota that it is not told about, and removes one whose limit is null.
    const removed = opened.quotas
      .filter(({ meter, per }) => !limits.quotas.some((kept) => kept.meter === meter && kept.per === per))
      .map((quota) => ({ ...quota, limit: null }))
    const { appliesFrom } = await post<SubjectLimits>("/limits", {
      subject,
      ...limits,
      quotas: [...removed, ...limits.quotas],
    })
    return done(t("limits.done", { time: instant(appliesFrom) }))
  }
  return (
    <ActionForm name="limits" subject={subject} submit={submit} onClose={onClose}>
      {currency && (
        <MoneyField
          label={t("terms.spendLimit")}
          placeholder={t("limits.asPlan")}
          currency={currency}
          initial={limits.spendLimit}
          onChange={(amount) => setLimits({ ...limits, spendLimit: amount ?? null })}
        />
      )}
      {currency && customers !== null && (
        <p>{t("limits.customers", { amount: money(customers, currency) })}</p>
      )}
      <QuotaFields quotas={limits.quotas} onChange={(quotas) => setLimits({ ...limits, quotas })} />
    </ActionForm>
  )
}
