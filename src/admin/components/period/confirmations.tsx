import type { ReactNode } from "react"
import type { ClosedPeriod, PeriodDetails, PeriodPreview } from "../../../contracts/periods"
import type { PeriodResult } from "../../../core/rating/result"
import { post, useUsage } from "../../lib/api"
import { useWords } from "../../lib/words"
import { done, unchanged } from "../../lib/write"
import type { Outcome } from "../../lib/write"
import { Confirmation } from "../common/actions"
import { Loaded } from "../common/section"
import { spanOf } from "./status"

type Props = { period: PeriodDetails; onClose: () => void }

/** Asks before a period gets a result, and says what that result will bill. */
function BillConfirmation({
  period,
  ...action
}: Props & { name: string; submit: () => Promise<Outcome> }): ReactNode {
  const { t, span, money } = useWords()
  // A preview leaves out a base that was billed in advance, which is the result before revision 0.
  const billed = period.results.reduce((sum, { revision, total }) => sum + (revision < 0 ? 0 : total), 0)
  const preview = useUsage<PeriodPreview>(`/periods/${period.id}/preview`)
  return (
    <Confirmation
      {...action}
      subject={period.subject}
      values={{ period: span(spanOf(period)) }}
      ready={preview.isFetchedAfterMount && preview.data !== undefined}
    >
      <Loaded query={preview}>
        {({ total, currency }) => (
          <p className="font-medium">{t("close.amount", { amount: money(total - billed, currency) })}</p>
        )}
      </Loaded>
    </Confirmation>
  )
}

export function CloseConfirmation(props: Props): ReactNode {
  const { t, money } = useWords()
  const submit = async (): Promise<Outcome> => {
    const { alreadyClosed, result } = await post<ClosedPeriod>(`/periods/${props.period.id}/close`)
    const amount = money(result.total, result.currency)
    return alreadyClosed ? unchanged(t("close.already", { amount })) : done(t("close.done", { amount }))
  }
  return <BillConfirmation name="close" submit={submit} {...props} />
}

export function AdjustConfirmation(props: Props): ReactNode {
  const { t, money } = useWords()
  const submit = async (): Promise<Outcome> => {
    const { result } = await post<{ result: PeriodResult | null }>(`/periods/${props.period.id}/adjust`)
    if (!result) return unchanged(t("adjust.unchanged"))
    return done(t("adjust.done", { amount: money(result.total, result.currency) }))
  }
  return <BillConfirmation name="adjust" submit={submit} {...props} />
}
